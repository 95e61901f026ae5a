#include "core/formats/parquet/file_splitter.h"

#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/binary/frame_splitter.h"
#include "core/formats/parquet/file_scanner.h"
#include "core/formats/parquet/slice_parser.h"

namespace millrace::parquet {
namespace {

// Slices repeat what they share, and so can come to more than their file.
constexpr size_t kMostHeldFrameBytes = 2 * kMaxFrameBytes;

absl::Status TooLargeToHold() {
  return LimitExceeded(
      "a Parquet file that comes as a stream must be held whole, and this one passes the limit of "
      "256 MiB; read it as a file");
}

class ParquetSplitter final : public Splitter {
 public:
  explicit ParquetSplitter(const DecodeSpec& spec)
      : spec_(spec), frames_(SplitFramesWith(CreateSliceParser(), spec)) {}

  char* Reserve(size_t count) override {
    return is_scanned_ ? frames_->Reserve(count) : Splitter::Reserve(count);
  }

  absl::Status Split(size_t count, Edge edge, std::vector<Morsel>& morsels) override {
    if (is_scanned_) return frames_->Split(count, edge, morsels);
    buffer_.Commit(count);
    is_scanned_ = buffer_.view().starts_with(kFramesSignature);
    if (is_scanned_) {
      count = buffer_.size();
      PassBytesTo(*frames_);
      return frames_->Split(count, edge, morsels);
    }

    std::string frames;
    const absl::Status scanned = ScanWholeFiles(edge == Edge::kEnd, frames);
    const absl::Status fault = SplitFrames(frames, scanned, edge, morsels);
    if (edge == Edge::kCut && waiting_bytes() > 0) {
      morsels.push_back({.kind = Morsel::Kind::kBad,
                         .note = "a Parquet file was cut off when its source was lost"});
      CountDiscarded(waiting_bytes());
    }
    return fault;
  }

  // Each is a file.
  absl::Status SplitMessages(std::span<const uint32_t> ends,
                             std::vector<Morsel>& morsels) override {
    if (is_scanned_) return frames_->SplitMessages(ends, morsels);
    const size_t start = buffer_.size();
    buffer_.Commit(ends.empty() ? 0 : ends.back());
    std::string frames;
    absl::Status fault;
    for (size_t i = 0; i < ends.size() && fault.ok(); consumed_ = start + ends[i++])
      fault = Scan(waiting().substr(0, start + ends[i] - 1 - consumed_), frames);
    return SplitFrames(frames, fault, Edge::kPause, morsels);
  }

  void HandOver(PaddedBuffer& keeper) override { frames_->HandOver(keeper); }
  size_t waiting_bytes() const override { return waiting().size() + frames_->waiting_bytes(); }
  bool is_unfinished() const override { return waiting_bytes() > 0; }
  bool is_binary() const override { return true; }

 private:
  std::string_view waiting() const { return buffer_.view().substr(consumed_); }

  // A fault in the frames comes earlier in the input than any that ended their scan.
  absl::Status SplitFrames(std::string_view frames, const absl::Status& scanned, Edge edge,
                           std::vector<Morsel>& morsels) {
    std::ranges::copy(frames, frames_->Reserve(frames.size()));
    MR_RETURN_IF_ERROR(frames_->Split(frames.size(), scanned.ok() ? edge : Edge::kPause, morsels));
    return scanned;
  }

  absl::Status ScanWholeFiles(bool has_ended, std::string& frames) {
    while (waiting().size() >= (has_ended ? 1 : kSectionAlignment)) {
      if (!waiting().starts_with(kMagic) && !waiting().starts_with(kEncryptedMagic)) {
        const Format* other = Format::DetectBinary(waiting());
        return BadInput(other != nullptr ? other->Advice()
                                         : "the input does not start as a Parquet file does");
      }
      // What is no whole file by the end is left to the scanner to say what is wrong with.
      const std::optional<size_t> size = FindEndOfFile();
      if (size.value_or(waiting().size()) > kMaxFrameBytes) return TooLargeToHold();
      if (!size && !has_ended) break;
      const std::string_view file = waiting().substr(0, size.value_or(SIZE_MAX));
      MR_RETURN_IF_ERROR(Scan(file, frames));
      consumed_ += file.size();
      searched_bytes_ = tried_bytes_ = 0;
    }
    return absl::OkStatus();
  }

  // The first magic word that follows a footer and its length.
  std::optional<size_t> FindEndOfFile() {
    const std::string_view bytes = waiting();
    constexpr size_t kEarliest = kMagic.size() + sizeof(uint32_t);
    for (size_t at = std::max(searched_bytes_, kEarliest);
         (at = bytes.find(kMagic, at)) != std::string_view::npos; ++at) {
      const size_t size = LoadAs<uint32_t>(&bytes[at - sizeof(uint32_t)]);
      if (size > at - kEarliest || tried_bytes_ > at) continue;
      const std::string_view footer = bytes.substr(at - sizeof(uint32_t) - size, size);
      if (Footer::Read(footer)) return at + kMagic.size();
      tried_bytes_ += size;
    }
    searched_bytes_ = bytes.size() - std::min(bytes.size(), kMagic.size() - 1);
    return std::nullopt;
  }

  absl::Status Scan(std::string_view file, std::string& frames) const {
    FileScanner scanner(file.size(), ReadNeeds::Of(spec_, nullptr));
    while (frames.size() <= kMostHeldFrameBytes) {
      MR_ASSIGN_OR_RETURN(const FileScanner::Step step, scanner.Next());
      if (step.read) file.copy(step.room, step.read->size, step.read->offset);
      if (!step.read && step.output.empty()) return absl::OkStatus();
      for (const std::string_view part : step.output) frames += part;
    }
    return TooLargeToHold();
  }

  const DecodeSpec& spec_;
  std::unique_ptr<Splitter> frames_;
  bool is_scanned_ = false;  // The host has done that.
  size_t searched_bytes_ = 0;
  size_t tried_bytes_ = 0;  // Of what proved not to be footers, which bounds the search.
};

}  // namespace

std::unique_ptr<Splitter> CreateParquetSplitter(const DecodeSpec& spec) {
  return std::make_unique<ParquetSplitter>(spec);
}

}  // namespace millrace::parquet
