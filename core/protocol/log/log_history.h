#pragma once

#include <vector>

#include "core/protocol/log/log_survey.h"

namespace millrace {

// The files of a log that are done with: those that were read, and those older than the first
// that was. It knows them again when they are renamed, restored, compressed or added to.
class LogHistory {
 public:
  struct Passed {
    FileStatus
        status;  // As last seen. Its time outlasts its inode when it is copied or compressed.
    FileFingerprint start;
    FileFingerprint whole;  // Of all that was passed. Empty if its end was never reached.
    bool was_read = false;
    bool has_grown = false;  // Since it was read.
  };

  // `passed` is null for a file that is none of them, and lasts until the history is next used.
  struct Match {
    LogEntry entry;
    Passed* passed = nullptr;
  };

  static LogHistory FromJson(const Json& json);
  Json ToJson() const;

  void AddRead(const FileStatus& status, const FingerprintTracker& read);
  void AddUnread(const LogEntry& entry, LogSurvey& survey);

  bool HasRead() const;

  // `entries` must be all of the log's, since files that have long been gone are forgotten.
  std::vector<Match> Recognise(std::vector<LogEntry> entries, LogSurvey& survey);

 private:
  void ForgetAbsent(const std::vector<LogEntry>& entries);
  Passed* FindChanged(const LogEntry& entry, const std::vector<Match>& matches, LogSurvey& survey);

  std::vector<Passed> passed_;
};

}  // namespace millrace
