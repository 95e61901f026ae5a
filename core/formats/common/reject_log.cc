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
}

void RejectLog::Reset() {
  bad_lines_ = plain_lines_ = short_rows_ = unmatched_ = skipped_lines_ = 0;
  bad_values_.assign(bad_values_.size(), 0);
  unmatched_records_.clear();
}

void RejectLog::BadLine(std::string_view record, std::string_view reason) {
  ++bad_lines_;
  AddSample(record, "", WithoutLineEnd(record), reason);
}

void RejectLog::PlainLine(std::string_view record, std::string_view reason) {
  ++plain_lines_;
  BadLine(record, reason);
}

void RejectLog::BadValue(std::string_view record, size_t column, std::string_view value,
                         std::string_view reason) {
  ++bad_values_[column];
  AddSample(record, schema_.names()[column], value, reason);
}

void RejectLog::Unmatched(std::string_view record, std::string_view reason) {
  if (ignore_unmatched_) return;
  ++unmatched_;
  AddSample(record, "", WithoutLineEnd(record), reason);
  if (unmatched_records_.size() < kMaxSamples)
    unmatched_records_.push_back(Excerpt(WithoutLineEnd(record), kMaxUnmatchedBytes));
}

void RejectLog::AddSample(std::string_view record, std::string_view column, std::string_view text,
                          std::string_view reason) {
  if (samples_.size() == kMaxSamples) {
    if (morsel_line_ != 0) return;
    samples_.pop_front();
  }
  samples_.push_back(
      {.reason = std::string(reason),
       .column = std::string(column),
       .text = Excerpt(text, kMaxSampleBytes),
       .line = morsel_line_ == 0 ? 0 : morsel_line_ + CountLineEnds(morsel_begin_, record.data())});
}

}  // namespace millrace
