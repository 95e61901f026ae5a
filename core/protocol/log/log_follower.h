#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/protocol/log/glob.h"
#include "core/protocol/log/log_history.h"

namespace millrace {

// Reads a log that grows and is rotated, so that no byte is read twice, and none is missed without
// a word. It can be taken up again from Position(), however often the log was rotated meanwhile.
//
// A position is a number of bytes of some text, which is known by its content and found again
// wherever it is: under another name, as a copy, or compressed. What comes next is the oldest
// rotated file that is not in the history, and at last the log itself.
class LogFollower {
 public:
  struct Step {
    enum class Kind : uint8_t {
      kNothing,  // For now.
      kBytes,    // Perhaps none.
      kEnd,      // Of one file. What follows is another.
      kCut,      // Likewise, but its end is lost.
    };

    Kind kind = Kind::kNothing;
    std::string bytes;
    std::vector<absl::Status> gaps;  // Why lines may be missing. Each is told once.
  };

  // With a null `position`, it starts at the first byte of the log, once there is one. If the log
  // is one of a `glob`, it starts with the oldest rotation that matches that. Both that and `host`
  // must outlive it.
  LogFollower(LogHost& host, const Json& position, const Glob* glob = nullptr);

  // `now_ms` is by the clock that dates files.
  Step Next(size_t max_bytes, double now_ms);

  // Journals keep it, so its form may only be added to.
  Json Position() const;

  // How much of the present file has been given.
  uint64_t offset() const { return fingerprint_.length; }

  // Some of that again, or nothing if it is gone. It must be asked again if the host has failed.
  std::optional<std::string> Reread(uint64_t from, size_t count, double now_ms);

  // Whether the last step gave nothing only because it must wait and see, and not for want of
  // lines.
  bool is_waiting() const { return is_waiting_; }

  // Whether the present file is compressed, and its text has ended early.
  bool is_cut_short() const { return file_ && file_->IsDamaged(); }

  // The present file's lines are no later than this. It changes at most once an hour.
  double modified_ms() const;

  // Why there is no file to read, if there is none.
  const absl::Status& absence() const { return absence_; }

 private:
  using Kind = Step::Kind;

  enum class Search : uint8_t {
    kAnywhere,
    kElsewhere,  // For a longer copy that has taken the file's place.
  };

  // Runs `step`, and undoes it unless all that it saw can be trusted.
  bool Attempt(double now_ms, absl::FunctionRef<void(LogSurvey&)> step);

  Step Advance(LogSurvey& survey, size_t max_bytes);
  void PassOlderFiles(LogSurvey& survey);
  Step BeginFile(LogSurvey& survey, size_t max_bytes);
  Step Give(std::string bytes);
  Step AtEnd(LogSurvey& survey, size_t max_bytes);
  Step Recover(LogSurvey& survey);
  Step ReadLateLines(LogSurvey& survey, size_t max_bytes);

  bool FindAgain(LogSurvey& survey, Search search);
  bool HasPosition(const LogFile& file) const;
  void Resume(const LogFile& file);
  void Leave();
  std::optional<int> FindHole(LogSurvey& survey);

  std::vector<LogEntry> ListUnread(LogSurvey& survey, LogNames::Kinship least);
  bool IsBeingRewritten(LogSurvey& survey);
  bool AwaitsQuiet(const LogFile& file, double now_ms);

  LogHost* host_;
  const Glob* glob_;
  LogHistory history_;
  double oldest_ms_ = 0;  // A file last written before this is history too.
  bool has_begun_ = false;

  // The file being read. The first three are stored, and outlast `file_` to find it again by.
  std::string inode_;
  LogPath path_;
  FileFingerprint fingerprint_;
  std::optional<LogFile> file_;
  FingerprintTracker read_;      // Only its head, until the file is found.
  std::string truncated_inode_;  // The log's, if it has been rotated by copying.

  std::optional<double> waiting_since_ms_;
  std::optional<double> hole_since_ms_;
  double searched_ms_ = 0;  // For late lines.
  bool is_waiting_ = false;
  std::vector<absl::Status> gaps_;
  absl::Status absence_;
};

}  // namespace millrace
