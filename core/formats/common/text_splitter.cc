#include "core/formats/common/text_splitter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/utf8.h"

namespace millrace {

absl::StatusOr<bool> TextSplitter::Accept(size_t count, bool ended) {
  size_t raw_start = buffer_.size();
  buffer_.Commit(count);
  if (!encoding_known_) {
    MR_ASSIGN_OR_RETURN(const std::optional<Encoding> encoding,
                        DetectEncoding(buffer_.view(), ended));
    if (!encoding) return false;
    encoding_known_ = true;
    raw_start = consumed_ = encoding->mark_bytes;
    if (encoding->kind != Encoding::Kind::kUtf8)
      utf16_.emplace(encoding->kind == Encoding::Kind::kUtf16Big);
  }
  if (utf16_) {
    const std::string text = utf16_->Convert(buffer_.view().substr(raw_start));
    buffer_.Truncate(raw_start);
    buffer_.Append(text);
    if (ended) buffer_.Append(utf16_->Finish());
  }
  return true;
}

absl::Status TextSplitter::Split(size_t count, Edge edge, std::vector<Morsel>& morsels) {
  morsels_ = &morsels;
  MR_ASSIGN_OR_RETURN(const bool readable, Accept(count, edge == Edge::kEnd || edge == Edge::kCut));
  if (!readable) return absl::OkStatus();
  if (edge == Edge::kEnd) buffer_.Append("\n");
  MR_RETURN_IF_ERROR(ScanUpTo(buffer_.size(), edge));
  if (edge == Edge::kCut && !absl::StripAsciiWhitespace(waiting()).empty()) {
    Emit(Morsel::Kind::kBad, waiting().size(), "cut short when its source was lost");
  }
  return absl::OkStatus();
}

absl::Status TextSplitter::SplitMessages(std::span<const uint32_t> ends,
                                         std::vector<Morsel>& morsels) {
  if (ends.empty()) return absl::OkStatus();
  morsels_ = &morsels;
  encoding_known_ = true;
  const size_t start = buffer_.size();
  buffer_.Commit(ends.back());
  for (const uint32_t end : splits_at_every_line() ? ends.last(1) : ends) {
    MR_RETURN_IF_ERROR(ScanUpTo(start + end, Edge::kMessage));
  }
  return absl::OkStatus();
}

std::optional<std::string> TextSplitter::ReaderState() const {
  if (!encoding_known_) return std::string(buffer_.view());
  std::optional<std::string> primer = utf16_ ? std::nullopt : Lead();
  // The mark keeps what follows from being taken for the signature of another encoding.
  if (primer) primer->insert(0, kByteOrderMark);
  if (primer) primer->append(waiting());
  return primer;
}

absl::Status TextSplitter::Resume(std::string_view primer) {
  std::ranges::copy(primer, Reserve(primer.size()));
  std::vector<Morsel> seen_before;
  return Split(primer.size(), Edge::kPause, seen_before);
}

// Scan() is never shown more than the longest record and its line end, so a
// longer one is caught at the same byte however the input was cut.
absl::Status TextSplitter::ScanUpTo(size_t end, Edge edge) {
  size_t limit = 0;
  do {
    limit = std::min(end, consumed_ + kMaxRecordBytes + 1);
    const size_t seen = std::exchange(shown_, limit - consumed_);
    MR_RETURN_IF_ERROR(Scan(seen, limit == end ? edge : Edge::kPause));
    if (waiting().size() > kMaxRecordBytes) {
      AbandonRecord();
      Emit(Morsel::Kind::kBad, kMaxSampleBytes, std::string(kRecordTooLong));
      Drop(waiting().size());
    }
  } while (limit < end);
  return absl::OkStatus();
}

void TextSplitter::Emit(Morsel::Kind kind, size_t count, std::string note) {
  if (count == 0) return;
  const bool finishes_crlf = counted_last_cr_ && waiting().starts_with('\n');
  morsels_->push_back({.kind = kind,
                       .note = std::move(note),
                       .text = waiting().substr(0, count),
                       .line = line_ - finishes_crlf});
  Drop(count);
}

void TextSplitter::Drop(size_t count) {
  if (line_ != 0 && count > 0) {
    const char* begin = buffer_.data() + consumed_;
    line_ += CountLineEnds(begin, begin + count) - (counted_last_cr_ && *begin == '\n');
    counted_last_cr_ = begin[count - 1] == '\r' && consumed_ + count == buffer_.size();
  }
  consumed_ += count;
  shown_ -= count;
}

}  // namespace millrace
