#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Works out an input's header and delimiter from the declared columns, looking
// at one line at a time, so that a live feed's first row need not wait.
class CsvSniffer {
 public:
  struct Verdict {
    enum class Kind : uint8_t {
      kWait,  // A quote is open.
      kBlank,
      kTitle,
      kUnsure,  // A title if a header follows, and otherwise a record.
      kBad,
      kHeader,  // This and kData settle the dialect.
      kData,
    };

    Kind kind = Kind::kWait;
    size_t bytes = 0;  // Of the line judged.
    std::string reason;
  };

  // `spec` must outlive this.
  explicit CsvSniffer(const DecodeSpec& spec);

  // Judges the record that starts `input`, as CsvRecord::Read() takes it. Returns
  // BadInput if the columns cannot be found.
  absl::StatusOr<Verdict> Judge(std::string_view input, bool more_may_follow);

  // From now on no line is kUnsure: one of the right width is data, and any other is bad.
  void StopWaitingForHeader() { expects_titles_ = false; }

  // To be asked if the input ends before the dialect is settled.
  absl::Status CheckHeaderWasFound() const;

  const CsvDialect& dialect() const { return dialect_; }

 private:
  // One way to read a line.
  struct Candidate {
    char delimiter;
    CsvRecord record;
    size_t columns_named = 0;
  };

  absl::StatusOr<Verdict> JudgeWithoutHeader(const std::vector<Candidate>& candidates,
                                             const Candidate& best);
  bool FitsAsData(const CsvRecord& record) const;
  size_t Plausibility(const Candidate& candidate) const;
  absl::Status MissingColumn(const std::vector<std::string>& names) const;

  const DecodeSpec& spec_;
  std::string delimiters_;
  CsvDialect dialect_;
  bool expects_titles_;
  size_t lines_judged_ = 0;
  size_t rows_passed_ = 0;  // In a run of lines that look like data.

  // The line that came nearest to being a header, for the error.
  std::vector<std::string> nearest_names_;
  size_t nearest_named_ = 0;
};

}  // namespace millrace
