#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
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

  // To be asked if the input ends before the dialect is settled.
  absl::Status CheckHeaderWasFound() const;

  // Rows that come with no header are then read by that of an earlier input.
  void Continue(CsvDialect earlier) { earlier_ = std::move(earlier); }

  const CsvDialect& dialect() const { return dialect_; }

 private:
  // One way to read a line.
  struct Candidate {
    char delimiter;
    CsvRecord record;
    std::vector<std::string> names;
    size_t columns_named = 0;
  };

  absl::StatusOr<Verdict> JudgeWithoutHeader(const std::vector<Candidate>& candidates,
                                             const Candidate& best);
  bool ContinuesEarlierInput(const std::vector<Candidate>& candidates) const;
  size_t Plausibility(const Candidate& candidate) const;
  absl::Status MissingColumn(const std::vector<std::string>& names) const;

  const DecodeSpec& spec_;
  std::string delimiters_;
  CsvDialect dialect_;
  CsvDialect earlier_;
  int lines_judged_ = 0;

  // The line that came nearest to being a header, for the error.
  std::vector<std::string> nearest_names_;
  size_t nearest_named_ = 0;
};

}  // namespace millrace
