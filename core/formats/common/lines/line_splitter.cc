#include "core/formats/common/lines/line_splitter.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/simd/byte_kernels.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/plain_lines.h"
#include "core/formats/common/lines/wrapper.h"
#include "core/formats/common/text_splitter.h"

namespace millrace {
namespace {

class LineSplitter final : public TextSplitter {
 public:
  LineSplitter(const DecodeSpec& spec, bool joins) : spec_(spec), joins_(joins) {}

 private:
  // Whole lines that wait for more of their record must not be dropped as one that is too long.
  static constexpr size_t kMostHeldBytes = kMaxRecordBytes / 2;

  absl::Status Scan(size_t seen, Edge edge) override {
    if (abandoning_) {
      const size_t line_end = waiting().find('\n');
      abandoning_ = line_end == std::string_view::npos;
      Drop(abandoning_ ? waiting().size() : line_end + 1);
    }
    const std::string_view text = waiting();
    if (const char* last =
            FindLastEither(text.data() + seen, text.data() + text.size(), '\n', '\n'))
      line_bytes_ = last + 1 - text.data();
    if (!wrapper_) wrapper_ = DetectWrapper(text.substr(0, line_bytes_), spec_);

    const size_t whole = edge > Edge::kPause || text.size() > kMostHeldBytes
                             ? line_bytes_
                             : FindWholeRecords(seen, edge);
    Emit(Morsel::Kind::kRecords, whole, "", wrapper_.value_or(Wrapper::kNone));
    line_bytes_ -= whole;
    judged_bytes_ -= std::min(judged_bytes_, whole);
    if (line_bytes_ == 0) split_streams_ = {};
    return spec_.rows.empty() || waiting().size() <= kMaxRecordBytes ? absl::OkStatus()
                                                                     : RefuseRows();
  }

  // Gives the bytes of those that no later line can add to.
  size_t FindWholeRecords(size_t seen, Edge edge) {
    const std::string_view text = waiting();
    // A greeting of compose is a record only if no wrapper follows.
    if (!wrapper_) {
      if (!absl::StripAsciiWhitespace(text.substr(0, line_bytes_)).empty()) return 0;
      return joins_ ? FindLastEntry(seen) : line_bytes_;
    }
    const bool may_be_split = wrapper_ == Wrapper::kDocker || wrapper_ == Wrapper::kCri;
    if (!joins_ && !may_be_split) return line_bytes_;
    const size_t last_start =
        wrapper_ == Wrapper::kNone ? FindLastEntry(seen) : FindLastWrappedEntry();
    const bool is_wanted =
        edge == Edge::kPause && origin() != Origin::kFile && line_bytes_ == text.size();
    return (is_wanted || !joins_) && !split_streams_[0] && !split_streams_[1] ? line_bytes_
                                                                              : last_start;
  }

  size_t FindLastEntry(size_t seen) const {
    const std::string_view lines = waiting().substr(0, line_bytes_);
    for (size_t end = line_bytes_; end > seen;) {
      const char* const earlier = FindLastEither(lines.data(), &lines[end - 1], '\n', '\n');
      if (earlier == nullptr) break;
      if (!MayContinueEntry({earlier + 1, &lines[end - 1]})) return earlier + 1 - lines.data();
      end = earlier + 1 - lines.data();
    }
    // Lines that continue nothing are records of their own.
    std::string_view rest = lines;
    while (rest.starts_with(' ') || rest.starts_with('\t') || rest.starts_with('\n')) {
      if (absl::StrContains(TakeLine(rest), '\r')) return 0;
    }
    return lines.size() - rest.size();
  }

  size_t FindLastWrappedEntry() {
    size_t last_start = 0;
    std::string_view rest = waiting().substr(judged_bytes_, line_bytes_ - judged_bytes_);
    for (; !rest.empty(); judged_bytes_ = line_bytes_ - rest.size()) {
      const std::string_view line = TakeLine(rest);
      const std::optional<WrappedLine> read = WrappedLine::Read(*wrapper_, line);
      // A line that is not wrapped may be left out, so what follows may still continue an entry.
      if (!read) continue;
      if (!split_streams_[0] && !split_streams_[1] && !(joins_ && read->MayContinueEntry()))
        last_start = judged_bytes_;
      split_streams_[read->stream_index()] = read->is_partial;
    }
    return last_start;
  }

  // Such a line holds too many rows to pass for isolated damage.
  absl::Status RefuseRows() {
    std::string reason =
        absl::StrCat(kRecordTooLong, "; set the format to 'json', which reads 'rows' from any");
    if (origin() == Origin::kFile) return LimitExceeded(reason);
    Emit(Morsel::Kind::kBad, kMaxSampleBytes, std::move(reason));
    Drop(waiting().size());
    abandoning_ = true;
    return absl::OkStatus();
  }

  void AbandonRecord() override { abandoning_ = true; }

  bool splits_at_every_line() const override { return !joins_; }

  std::optional<std::string> Lead() const override {
    return abandoning_ ? std::nullopt : std::optional<std::string>("");
  }

  // Journals store this.
  std::string SaveState() const override {
    return wrapper_ ? std::string(1, static_cast<char>(*wrapper_)) : "";
  }

  bool LoadState(std::string_view state) override {
    wrapper_ = static_cast<Wrapper>(state.front());
    return state.size() == 1 && wrapper_ <= Wrapper::kTimestamp;
  }

  const DecodeSpec& spec_;
  const bool joins_;
  bool abandoning_ = false;
  std::optional<Wrapper> wrapper_;
  std::array<bool, 2> split_streams_ = {};  // Whether the last line judged of each was partial.

  // Offsets into waiting().
  size_t line_bytes_ = 0;
  size_t judged_bytes_ = 0;
};

std::optional<Morsel> TakeUpTo(Morsel& morsel, const char* end) {
  const auto bytes = static_cast<size_t>(end - morsel.text.data());
  if (bytes == morsel.text.size() || morsel.wrapper != Wrapper::kNone) return std::nullopt;
  return morsel.TakeHead(bytes);
}

const char* EndOfLineAt(const Morsel& morsel, size_t offset) {
  return FindAnyOf(&morsel.text[std::min(offset, morsel.text.size() - 1)], '\n') + 1;
}

}  // namespace

std::unique_ptr<Splitter> CreateLineSplitter(const DecodeSpec& spec) {
  return std::make_unique<LineSplitter>(spec, /*joins=*/false);
}

std::unique_ptr<Splitter> CreateEntrySplitter(const DecodeSpec& spec) {
  return std::make_unique<LineSplitter>(spec, /*joins=*/spec.pattern.empty());
}

std::optional<Morsel> TakeLines(Morsel& morsel, size_t bytes) {
  return TakeUpTo(morsel, EndOfLineAt(morsel, bytes));
}

std::optional<Morsel> TakeEntries(Morsel& morsel, size_t bytes) {
  return TakeUpTo(
      morsel, SkipContinuations(EndOfLineAt(morsel, bytes), morsel.text.data() + morsel.text.size(),
                                /*with_traces=*/true));
}

const char* SkipContinuations(const char* p, const char* end, bool with_traces) {
  while (p < end && !IsDigit(*p)) {
    const char* const line_feed = FindAnyOf(p, '\n');
    if (!(with_traces ? MayContinueEntry({p, line_feed}) : StartsContinuation(*p))) break;
    p = line_feed + 1;
  }
  return p;
}

}  // namespace millrace
