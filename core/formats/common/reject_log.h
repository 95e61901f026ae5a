#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/archive.h"
#include "core/formats/common/morsel.h"
#include "core/formats/common/row_builder.h"
#include "core/vector/schema.h"

namespace millrace {

inline constexpr std::string_view kOtherHeader =
    "another header, whose rows would be read under the first; give each table as an input of its "
    "own";

struct Sample {
  std::string reason;
  std::string column;  // Empty for a whole record.
  std::string text;
  uint64_t line = 0;   // 0 unless lines are counted.
  uint64_t order = 0;  // Among the samples of other workers.
  MR_FIELDS(reason, column, text, line, order)
};

// Counts whatever gave no row or no value, and keeps a few examples.
class RejectLog {
 public:
  // `schema` must outlive this.
  explicit RejectLog(const Schema& schema) : schema_(schema), bad_values_(schema.size()) {}

  // The morsel in which the next records lie.
  void Enter(const Morsel& morsel);

  void BadLine(std::string_view record, std::string_view reason);

  // A bad line that does not even try to be a record, as a stack trace among JSON lines.
  void PlainLine(std::string_view record, std::string_view reason);

  void BadValue(std::string_view record, size_t column, std::string_view value,
                std::string_view reason);

  // A value that is stored, though not as it was written. It counts as a bad one.
  void AlteredValue(size_t column, std::string_view value, std::string_view reason);

  // From now on each bad value of a text format is held, with the row that `rows` is at, until
  // Settle() says whether it counts. `rows` must outlive this.
  void HoldBadValues(const RowBuilder& rows) { rows_ = &rows; }
  void Settle(absl::FunctionRef<bool(size_t row, size_t column)> counts);

  void Unmatched(std::string_view record, std::string_view reason);

  // Leaves unmatched records uncounted, for a host to which they are ordinary rows.
  void IgnoreUnmatched() { ignore_unmatched_ = true; }
  bool ignores_unmatched() const { return ignore_unmatched_; }

  void SkippedLine() { ++skipped_lines_; }

  // A row that lacks its last fields, and is kept.
  void ShortRow() { ++short_rows_; }

  void RuledOut(uint64_t rows) { ruled_out_ += rows; }

  // For damage that only decoding can find, and past which the input cannot be read.
  void Fail(const absl::Status& fault) { fault_.Update(fault); }
  bool has_failed() const { return !fault_.ok(); }
  absl::Status TakeFault() { return std::exchange(fault_, {}); }

  // Sets every count back to zero, and forgets all that was held. A fault stays.
  void Reset();

  bool empty() const {
    return samples_.empty() && held_.empty() && skipped_lines_ == 0 && short_rows_ == 0 &&
           ruled_out_ == 0;
  }

  uint64_t bad_lines() const { return bad_lines_; }
  uint64_t plain_lines() const { return plain_lines_; }
  uint64_t short_rows() const { return short_rows_; }
  uint64_t ruled_out() const { return ruled_out_; }
  uint64_t unmatched() const { return unmatched_; }
  uint64_t skipped_lines() const { return skipped_lines_; }
  const std::vector<uint64_t>& bad_values() const { return bad_values_; }

  // The last kMaxSamples or, where lines are counted, the first.
  std::deque<Sample> TakeSamples() { return std::exchange(samples_, {}); }

  // The first few unmatched records since the last call.
  std::vector<std::string> TakeUnmatched() { return std::exchange(unmatched_records_, {}); }

 private:
  // Where a record lies, from which its line can be worked out.
  struct Place {
    const char* morsel = nullptr;
    const char* record = nullptr;
    uint64_t morsel_line = 0;
  };

  struct HeldValue {
    size_t row;
    size_t column;
    Place place;
    std::string text;
    std::string reason;
  };

  Place PlaceOf(std::string_view record) const {
    return {morsel_begin_, record.data(), morsel_line_};
  }
  void AddSample(const Place& place, std::string_view column, std::string_view text,
                 std::string_view reason);

  const Schema& schema_;
  const char* morsel_begin_ = nullptr;
  uint64_t morsel_line_ = 0;
  bool morsel_is_text_ = true;

  const RowBuilder* rows_ = nullptr;
  std::vector<HeldValue> held_;

  bool ignore_unmatched_ = false;
  uint64_t bad_lines_ = 0;
  uint64_t plain_lines_ = 0;
  uint64_t short_rows_ = 0;
  uint64_t ruled_out_ = 0;
  uint64_t unmatched_ = 0;
  uint64_t skipped_lines_ = 0;
  std::vector<uint64_t> bad_values_;
  std::deque<Sample> samples_;
  std::vector<std::string> unmatched_records_;
  absl::Status fault_;
};

}  // namespace millrace
