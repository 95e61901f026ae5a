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

void Tally::Enter(const Piece& piece, double arrival_time) {
  piece_begin_ = piece.text.data();
  piece_line_ = piece.line;
  arrival_time_ = arrival_time;
}

void Tally::Reset() {
  bad_lines_ = unmatched_ = skipped_lines_ = 0;
  bad_values_.assign(bad_values_.size(), 0);
  unmatched_records_.clear();
}

void Tally::BadLine(std::string_view record, std::string_view reason) {
  ++bad_lines_;
  AddSample(record, "", WithoutLineEnd(record), reason);
}

void Tally::BadValue(std::string_view record, size_t column, std::string_view value,
                     std::string_view reason) {
  ++bad_values_[column];
  AddSample(record, schema_.names()[column], value, reason);
}

void Tally::Unmatched(std::string_view record, std::string_view reason) {
  if (ignore_unmatched_) return;
  ++unmatched_;
  AddSample(record, "", WithoutLineEnd(record), reason);
  if (unmatched_records_.size() < kMaxSamples)
    unmatched_records_.push_back(Excerpt(WithoutLineEnd(record), kMaxUnmatchedBytes));
}

void Tally::AddSample(std::string_view record, std::string_view column, std::string_view text,
                      std::string_view reason) {
  if (samples_.size() == kMaxSamples) {
    if (piece_line_ != 0) return;
    samples_.pop_front();
  }
  samples_.push_back(
      {.reason = std::string(reason),
       .column = std::string(column),
       .text = Excerpt(text, kMaxSampleBytes),
       .arrival_time = arrival_time_,
       .line = piece_line_ == 0 ? 0 : piece_line_ + CountLineEnds(piece_begin_, record.data())});
}

}  // namespace millrace
