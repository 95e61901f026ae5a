#include "core/formats/auto/auto_splitter.h"

#include <algorithm>

#include "core/formats/auto/auto_format.h"
#include "core/formats/auto/format_detector.h"

namespace millrace {
namespace {

// An input that trickles in is looked at anew for each piece, until this much has been read in all.
// After that it must have grown by an eighth.
constexpr size_t kFreeSearchBytes = 256 * kFormatSearchBytes;

class AutoSplitter final : public Splitter {
 public:
  explicit AutoSplitter(const DecodeSpec& spec) : spec_(spec), detector_(spec) {}

  char* Reserve(size_t count) override {
    return inner_ ? inner_->Reserve(count) : Splitter::Reserve(count);
  }

  absl::Status Split(size_t count, Edge edge, std::vector<Morsel>& morsels) override {
    if (!inner_) {
      if (count > 0) message_ends_.clear();
      buffer_.Commit(count);
      count = message_ends_.empty() ? buffer_.size() : 0;
      MR_RETURN_IF_ERROR(Detect(NeedAt(edge), morsels));
      if (!inner_) return absl::OkStatus();
    }
    const size_t first = morsels.size();
    return Mark(inner_->Split(count, edge, morsels), morsels, first);
  }

  absl::Status SplitMessages(std::span<const uint32_t> ends,
                             std::vector<Morsel>& morsels) override {
    if (inner_) {
      const size_t first = morsels.size();
      return Mark(inner_->SplitMessages(ends, morsels), morsels, first);
    }
    if (ends.empty()) return absl::OkStatus();
    for (const uint32_t end : ends) message_ends_.push_back(buffer_.size() + end);
    buffer_.Commit(ends.back());
    return Detect(Need::kIfClear, morsels);
  }

  absl::Status EndMessages(std::vector<Morsel>& morsels) override {
    if (!inner_ && !message_ends_.empty()) MR_RETURN_IF_ERROR(Detect(Need::kGuess, morsels));
    const size_t first = morsels.size();
    return inner_ ? Mark(inner_->EndMessages(morsels), morsels, first) : absl::OkStatus();
  }

  void HandOver(PaddedBuffer& keeper) override {
    if (inner_) inner_->HandOver(keeper);
  }

  size_t waiting_bytes() const override {
    return inner_ ? inner_->waiting_bytes() : buffer_.size();
  }

  // A sequel is in the format of the input before it, unless that showed none.
  void Continue(const Splitter& earlier) override {
    const auto& before = static_cast<const AutoSplitter&>(earlier);
    if (!before.inner_ || before.guessed_) return;
    Become({before.known_.format, before.known_.skip_prefix});
    inner_->Continue(*before.inner_);
  }

  bool StartsAnew(std::string_view message) override {
    return inner_ && inner_->StartsAnew(message);
  }

  // The format's name if it is known, a mark for whether prefixes are skipped, and the rest.
  std::optional<std::string> ReaderState() const override {
    if (!inner_) return absl::StrCat(":", buffer_.view());
    const std::optional<std::string> reader_state = inner_->ReaderState();
    if (!reader_state) return std::nullopt;
    return absl::StrCat(known_.format->name, known_.skip_prefix ? "+" : ":", *reader_state);
  }

  absl::Status Resume(std::string_view reader_state) override {
    const size_t mark = reader_state.find_first_of(":+");
    const Format* format = Format::Find(reader_state.substr(0, mark));
    if (mark == 0) {
      inner_.reset();
      buffer_.Append(reader_state.substr(1));
      return absl::OkStatus();
    }
    if (mark == std::string_view::npos || format == nullptr || format == &kAutoFormat)
      return BadInput("the input was begun in another format");
    Become({format, reader_state[mark] == '+'});
    return inner_->Resume(reader_state.substr(mark + 1));
  }

  void CountLines() override {
    counts_lines_ = true;
    if (inner_) inner_->CountLines();
  }

  void StopAtEndMark() override {
    stops_at_end_mark_ = true;
    if (inner_) inner_->StopAtEndMark();
  }

  bool stopped() const override { return inner_ && inner_->stopped(); }
  bool is_unfinished() const override { return inner_ && inner_->is_unfinished(); }
  bool is_binary() const override { return inner_ && inner_->is_binary(); }

 private:
  using Need = FormatDetector::Need;

  static Need NeedAt(Edge edge) {
    if (edge == Edge::kEnd) return Need::kAnswer;
    if (edge == Edge::kCut) return Need::kGuess;
    return edge == Edge::kMore ? Need::kIfCertain : Need::kIfClear;
  }

  // If the format shows, makes its splitter, and leaves it the bytes in hand. Those that are
  // messages it splits too.
  absl::Status Detect(Need need, std::vector<Morsel>& morsels) {
    const size_t size = buffer_.size();
    if (need < Need::kGuess && size < kFormatSearchBytes && searched_bytes_ > kFreeSearchBytes &&
        size < last_size_ + (last_size_ / 8))
      return absl::OkStatus();
    searched_bytes_ += size;
    last_size_ = size;

    MR_ASSIGN_OR_RETURN(const FormatDetector::Finding found,
                        detector_.Detect(buffer_.view(), need));
    if (found.format == nullptr) return absl::OkStatus();
    guessed_ = need == Need::kGuess ||
               (need == Need::kAnswer &&
                buffer_.view().find_first_not_of(" \t\r\n") == std::string_view::npos);
    Become(found);
    // The line feed that ends an input must not move the morsels of its messages.
    if (!message_ends_.empty()) buffer_.Reserve(1);
    PassBytesTo(*inner_);
    return message_ends_.empty() ? absl::OkStatus()
                                 : SplitMessages(std::exchange(message_ends_, {}), morsels);
  }

  void Become(FormatDetector::Finding found) {
    inner_.reset();
    known_ = SpecFor(spec_, *found.format, found.skip_prefix);
    inner_ = Create(known_, origin());
    if (counts_lines_) inner_->CountLines();
    if (stops_at_end_mark_) inner_->StopAtEndMark();
  }

  // Passes on what the inner splitter has done, whose morsels start at `first`.
  absl::Status Mark(absl::Status status, std::vector<Morsel>& morsels, size_t first) {
    for (Morsel& morsel : std::span(morsels).subspan(first)) {
      morsel.format = known_.format;
      morsel.skip_prefix = known_.skip_prefix;
    }
    CountDiscarded(inner_->TakeDiscardedBytes());
    return status;
  }

  const DecodeSpec& spec_;
  FormatDetector detector_;
  bool counts_lines_ = false;
  bool stops_at_end_mark_ = false;

  // While the format is not known.
  std::vector<uint32_t> message_ends_;
  size_t searched_bytes_ = 0;
  size_t last_size_ = 0;

  DecodeSpec known_;
  std::unique_ptr<Splitter> inner_;
  bool guessed_ = false;
};

}  // namespace

std::unique_ptr<Splitter> CreateAutoSplitter(const DecodeSpec& spec) {
  return std::make_unique<AutoSplitter>(spec);
}

}  // namespace millrace
