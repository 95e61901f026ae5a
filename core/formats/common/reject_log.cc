#include "core/formats/common/reject_log.h"

#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

std::string_view WithoutLineEnd(std::string_view record) {
  return record.substr(0, record.find_last_not_of("\r\n") + 1);
}

}  // namespace

void RejectLog::Enter(const Morsel& morsel) {
  morsel_begin_ = morsel.text.data();
  morsel_line_ = morsel.line;
  morsel_is_text_ = morsel.rows == 0;
}

void RejectLog::Reset() {
  bad_lines_ = plain_lines_ = short_rows_ = unmatched_ = skipped_lines_ = ruled_out_ = 0;
  bad_values_.assign(bad_values_.size(), 0);
  unmatched_records_.clear();
  samples_.clear();
  held_.clear();
}

void RejectLog::BadLine(std::string_view record, std::string_view reason) {
  ++bad_lines_;
  AddSample(PlaceOf(record), "", WithoutLineEnd(record), reason);
}

void RejectLog::PlainLine(std::string_view record, std::string_view reason) {
  ++plain_lines_;
  BadLine(record, reason);
}

void RejectLog::BadValue(std::string_view record, size_t column, std::string_view value,
                         std::string_view reason) {
  if (rows_ != nullptr && morsel_is_text_) {
    return held_.push_back({rows_->row(), column, PlaceOf(record),
                            std::string(value.substr(0, 2 * kMaxSampleBytes)),
                            std::string(reason)});
  }
  ++bad_values_[column];
  AddSample(PlaceOf(record), schema_.names()[column], value, reason);
}

// The value may be a copy, so where it lies is not known.
void RejectLog::AlteredValue(size_t column, std::string_view value, std::string_view reason) {
  ++bad_values_[column];
  AddSample({}, schema_.names()[column], value, reason);
}

void RejectLog::Settle(absl::FunctionRef<bool(size_t row, size_t column)> counts) {
  for (const HeldValue& value : std::exchange(held_, {})) {
    if (!counts(value.row, value.column)) continue;
    ++bad_values_[value.column];
    AddSample(value.place, schema_.names()[value.column], value.text, value.reason);
  }
}

void RejectLog::Unmatched(std::string_view record, std::string_view reason) {
  if (ignore_unmatched_) return;
  ++unmatched_;
  AddSample(PlaceOf(record), "", WithoutLineEnd(record), reason);
  if (unmatched_records_.size() < kMaxSamples)
    unmatched_records_.push_back(Excerpt(WithoutLineEnd(record), kMaxUnmatchedBytes));
}

void RejectLog::AddSample(const Place& place, std::string_view column, std::string_view text,
                          std::string_view reason) {
  if (samples_.size() == kMaxSamples) {
    if (morsel_line_ != 0) return;
    samples_.pop_front();
  }
  samples_.push_back({.reason = std::string(reason),
                      .column = std::string(column),
                      .text = Excerpt(text, kMaxSampleBytes),
                      .line = place.morsel_line == 0
                                  ? 0
                                  : place.morsel_line + CountLineEnds(place.morsel, place.record)});
}

}  // namespace millrace
