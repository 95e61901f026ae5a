#include "core/formats/common/text_splitter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

// Starts a reader state that is more than text. No other can start so, since this marks UTF-32,
// which is refused. Journals store reader states, so the last byte is a version.
constexpr std::string_view kSavedStateMark("\xFF\xFE\0\0\1", 5);

}  // namespace

absl::StatusOr<bool> TextSplitter::Accept(size_t count, bool ended) {
  size_t raw_start = buffer_.size();
  buffer_.Commit(count);
  if (!encoding_known_) {
    MR_ASSIGN_OR_RETURN(const std::optional<Encoding> detected,
                        DetectEncoding(buffer_.view(), ended));
    if (!detected) return false;
    MR_ASSIGN_OR_RETURN(transcoder_, ChooseTranscoder(*detected, encoding()));
    encoding_known_ = true;
    uses_option_ = !encoding().empty() && detected->mark_bytes == 0;
    raw_start = consumed_ = detected->mark_bytes;
  }
  if (transcoder_ != nullptr) {
    const std::string text = transcoder_->Convert(buffer_.view().substr(raw_start), ended);
    buffer_.Truncate(raw_start);
    buffer_.Append(text);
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
  const std::optional<std::string> lead = Lead();
  const std::string* unfinished = transcoder_ != nullptr ? transcoder_->unfinished() : nullptr;
  if (!lead || (transcoder_ != nullptr && unfinished == nullptr)) return std::nullopt;
  const std::string state = SaveState();
  // The mark keeps what follows from being taken for the signature of another encoding.
  std::string text = absl::StrCat(kByteOrderMark, *lead, waiting());
  if (state.empty() && unfinished == nullptr) return text;
  WireWriter out;
  out.PutArray<char>(kSavedStateMark);
  out.PutText(state);
  out.PutText(text);
  if (unfinished != nullptr) out.PutText(*unfinished);
  return std::move(out).Take();
}

absl::Status TextSplitter::Resume(std::string_view reader_state) {
  const auto replay = [&](std::string_view bytes) {
    std::ranges::copy(bytes, Reserve(bytes.size()));
    std::vector<Morsel> seen_before;
    return Split(bytes.size(), Edge::kPause, seen_before);
  };
  if (!reader_state.starts_with(kSavedStateMark)) return replay(reader_state);
  WireReader in(reader_state.substr(kSavedStateMark.size()));
  const std::string_view state = in.GetText();
  if (!state.empty() && !LoadState(state)) return BadInput("a reader's saved state is damaged");
  MR_RETURN_IF_ERROR(replay(in.GetText()));
  if (in.done() || encoding().empty()) return absl::OkStatus();
  MR_ASSIGN_OR_RETURN(transcoder_, Transcoder::Create(encoding()));
  uses_option_ = true;
  return replay(in.GetText());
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

uint64_t TextSplitter::LineAt(size_t offset) const {
  if (line_ == 0) return 0;
  const char* begin = waiting().data();
  return line_ + CountLineEnds(begin, begin + offset) - (counted_last_cr_ && *begin == '\n');
}

void TextSplitter::Emit(Morsel::Kind kind, size_t count, std::string note, Wrapper wrapper) {
  if (count == 0) return;
  const bool finishes_crlf = counted_last_cr_ && waiting().starts_with('\n');
  morsels_->push_back({.kind = kind,
                       .note = std::move(note),
                       .text = waiting().substr(0, count),
                       .line = line_ - finishes_crlf,
                       .wrapper = wrapper});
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
