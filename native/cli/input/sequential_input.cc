#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "native/cli/input/input.h"
#include "native/sources/byte_source.h"
#include "native/sources/known_file.h"

namespace millrace {
namespace {

// Small enough to stay in a core's own cache between being read and decoded.
constexpr size_t kChunkBytes = 256 * kKiB;

class SequentialInput final : public Input {
 public:
  explicit SequentialInput(std::vector<Address> addresses) : addresses_(std::move(addresses)) {}

  void SetZoneFilter(const ZoneFilter& filter) override { filter_ = filter; }
  bool can_rewind() const override { return std::ranges::all_of(addresses_, &Address::IsFile); }
  uint64_t bytes_read() const override { return bytes_read_; }

 private:
  bool Read(const DecodeSpec& spec, Chunk& chunk) override {
    if (current_ == addresses_.size()) return false;
    chunk.source = current_;
    chunk.failure = addresses_[chunk.source].About(ReadInto(spec, chunk));
    SetFile(file_, chunk.morsels);
    return true;
  }

  void Restart() override {
    source_ = nullptr;
    current_ = 0;
    bytes_read_ = 0;
    if (std::ranges::count(addresses_, "-", &Address::text) > 0)
      lseek(STDIN_FILENO, standard_input_start_, SEEK_SET);
  }

  absl::Status Open(const DecodeSpec& spec) {
    const Address& address = addresses_[current_];
    MR_ASSIGN_OR_RETURN(source_, ByteSource::Open(address.text, &bytes_read_,
                                                  ReadNeeds::Of(spec, [this](ZoneOf zone_of) {
                                                    return !filter_ || filter_(zone_of);
                                                  })));
    file_ = address.text == "-" ? InputFile() : DescribeFile(address.text, address.text);
    splitter_ = Splitter::Create(spec, address.origin());
    splitter_->CountLines();
    if (address.source->traits().end_mark != EndMark::kIgnored) splitter_->StopAtEndMark();
    was_full_ = false;
    is_first_ = true;
    return absl::OkStatus();
  }

  absl::StatusOr<Filled> FillSplitter() {
    const std::chrono::milliseconds waits[] = {std::chrono::hours(24), kMomentOfPatience,
                                               std::chrono::milliseconds(kDecodeDelayMs)};
    // A binary feed need not close once it has given its end mark, and no timing changes its rows.
    const bool may_stop = patience() == Patience::kEndless && (is_first_ || splitter_->is_binary());
    const std::chrono::milliseconds wait =
        may_stop ? kMomentOfPatience : waits[static_cast<size_t>(patience())];
    is_first_ = false;
    const std::span room(splitter_->Reserve(kChunkBytes), kChunkBytes);
    if (was_full_ && patience() != Patience::kEndless && !source_->Ready(wait)) return Filled();
    return Fill(*source_, room, wait);
  }

  absl::Status ReadInto(const DecodeSpec& spec, Chunk& chunk) {
    if (source_ == nullptr) MR_RETURN_IF_ERROR(Open(spec));
    // Threads take chunks in turn, so with frames larger than a chunk most turns would be empty.
    Filled filled;
    do {
      MR_ASSIGN_OR_RETURN(filled, FillSplitter());
      was_full_ = filled.bytes == kChunkBytes;
      chunk.is_paused = !was_full_ && !filled.ended;
      using enum Splitter::Edge;
      const Splitter::Edge unended = was_full_ || patience() == Patience::kEndless ? kMore : kPause;
      MR_RETURN_IF_ERROR(
          splitter_->Split(filled.bytes, filled.ended ? kEnd : unended, chunk.morsels));
    } while (chunk.morsels.empty() && was_full_ && !filled.ended && !splitter_->stopped());
    splitter_->HandOver(chunk.bytes);
    chunk.discarded_bytes = splitter_->TakeDiscardedBytes();
    chunk.ends_input = filled.ended || splitter_->stopped();
    if (!chunk.ends_input) return absl::OkStatus();
    source_ = nullptr;
    return CheckEnd(addresses_[current_++].source->traits().end_mark, *splitter_);
  }

  std::vector<Address> addresses_;
  const off_t standard_input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  size_t current_ = 0;
  std::atomic<uint64_t> bytes_read_ = 0;
  ZoneFilter filter_;
  InputFile file_;
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<Splitter> splitter_;
  bool is_first_ = true;
  bool was_full_ = false;  // The last chunk was.
};

}  // namespace

std::unique_ptr<Input> ReadInSequence(std::vector<Address> addresses) {
  return std::make_unique<SequentialInput>(std::move(addresses));
}

}  // namespace millrace
