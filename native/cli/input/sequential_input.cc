#include <atomic>
#include <utility>

#include "core/formats/common/splitter.h"
#include "native/cli/input/input.h"
#include "native/cli/input/sample.h"

namespace millrace {
namespace {

// Small enough to stay in a core's own cache between being read and decoded.
constexpr size_t kChunkBytes = 256 * kKiB;

class SequentialInput final : public Input {
 public:
  explicit SequentialInput(std::vector<Address> addresses) : addresses_(std::move(addresses)) {}

  absl::StatusOr<Inference> Sample(const FormatOptions& given, bool hurry) override {
    // Empty sources say nothing of the columns.
    for (;; ++current_) {
      absl::StatusOr<std::unique_ptr<ByteSource>> source = Open();
      absl::StatusOr<Sampled> sampled =
          source.ok() ? SampleSource(*std::move(source), given, hurry) : source.status();
      MR_RETURN_IF_ERROR(addresses_[current_].About(sampled.status()));
      source_ = std::move(sampled->source);
      if (!sampled->inference.blank || current_ + 1 == addresses_.size())
        return std::move(sampled->inference);
    }
  }

  uint64_t bytes_read() const override { return bytes_read_; }

 private:
  absl::StatusOr<std::unique_ptr<ByteSource>> Open() {
    return ByteSource::Open(addresses_[current_].text, &bytes_read_);
  }

  bool Read(const DecodeSpec& spec, size_t worker, Chunk& chunk) override {
    if (current_ == addresses_.size()) return false;
    chunk.source = current_;
    chunk.failure = addresses_[chunk.source].About(ReadInto(spec, chunk));
    chunk.dictionaries = relay_.Route(worker, chunk.morsels);
    return true;
  }

  absl::Status ReadInto(const DecodeSpec& spec, Chunk& chunk) {
    if (source_ == nullptr) {
      MR_ASSIGN_OR_RETURN(source_, Open());
    }
    if (splitter_ == nullptr) {
      splitter_ = Splitter::Create(spec);
      splitter_->CountLines();
    }
    const EndMarkRule end_mark(addresses_[current_].source->traits().end_mark, *spec.format);
    if (end_mark.stops()) splitter_->StopAtEndMark();
    // Threads take chunks in turn, so with frames larger than a chunk most turns would be empty.
    Filled filled;
    do {
      MR_ASSIGN_OR_RETURN(filled, Fill(*source_, {splitter_->Reserve(kChunkBytes), kChunkBytes},
                                       std::chrono::milliseconds(kDecodeDelayMs)));
      using enum Splitter::Edge;
      const Splitter::Edge unended = filled.bytes == kChunkBytes ? kMore : kPause;
      MR_RETURN_IF_ERROR(
          splitter_->Split(filled.bytes, filled.ended ? kEnd : unended, chunk.morsels));
    } while (spec.format->binary && chunk.morsels.empty() && filled.bytes == kChunkBytes &&
             !filled.ended && !splitter_->stopped());
    if (filled.ended) MR_RETURN_IF_ERROR(end_mark.CheckEnd(splitter_->stopped()));
    splitter_->HandOver(chunk.bytes);
    chunk.discarded_bytes = splitter_->TakeDiscardedBytes();
    if (filled.ended || splitter_->stopped()) {
      source_ = nullptr;
      splitter_ = nullptr;
      ++current_;
    }
    return absl::OkStatus();
  }

  std::vector<Address> addresses_;
  size_t current_ = 0;
  std::atomic<uint64_t> bytes_read_ = 0;
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<Splitter> splitter_;
  DictionaryRelay relay_;
};

}  // namespace

std::unique_ptr<Input> ReadInSequence(std::vector<Address> addresses) {
  return std::make_unique<SequentialInput>(std::move(addresses));
}

}  // namespace millrace
