#include "core/formats/common/binary/frame_splitter.h"

#include "core/formats/common/binary/frame_parser.h"

namespace millrace {
namespace {

class FrameSplitter final : public Splitter {
 public:
  FrameSplitter(const DecodeSpec& spec, std::unique_ptr<FrameParser> parser)
      : spec_(spec), parser_(std::move(parser)) {}

  absl::Status Split(size_t count, Edge edge, std::vector<Morsel>& morsels) override {
    buffer_.Commit(count);
    MR_RETURN_IF_ERROR(ReadUpTo(buffer_.size(), morsels));
    if (edge == Edge::kEnd || edge == Edge::kCut) parser_->ShowFieldsWithoutRows(morsels);
    if (edge == Edge::kCut && waiting_bytes() > 0) {
      morsels.push_back(
          {.kind = Morsel::Kind::kBad, .note = "a frame was cut off when its source was lost"});
      CountDiscarded(waiting_bytes());
    }
    return edge == Edge::kEnd ? parser_->CheckEnd(waiting_bytes()) : absl::OkStatus();
  }

  // Were a frame let run on into the next message, a short one would take that one's bytes for
  // values.
  absl::Status SplitMessages(std::span<const uint32_t> ends,
                             std::vector<Morsel>& morsels) override {
    const size_t start = buffer_.size();
    buffer_.Commit(ends.empty() ? 0 : ends.back());
    for (const uint32_t end : ends) {
      const size_t line_feed = start + end - 1;
      MR_RETURN_IF_ERROR(ReadUpTo(line_feed, morsels));
      if (consumed_++ != line_feed)
        return BadInput("a frame was cut off by the end of its message; send whole frames");
    }
    return absl::OkStatus();
  }

  void StopAtEndMark() override { stops_at_end_mark_ = parser_->ends_by_mark(); }
  bool is_binary() const override { return true; }
  bool stopped() const override { return stopped_; }

  bool is_unfinished() const override {
    return parser_->ends_by_mark() ? !stopped_ : !parser_->CheckEnd(waiting_bytes()).ok();
  }

 private:
  absl::Status ReadUpTo(size_t end, std::vector<Morsel>& morsels) {
    using enum FrameParser::Step::Kind;
    while (!stopped_ && end - consumed_ >= needed_) {
      MR_ASSIGN_OR_RETURN(
          const FrameParser::Step step,
          parser_->Read(buffer_.view().substr(consumed_, end - consumed_), morsels));
      if (step.kind == kSchema || step.kind == kEnd) parser_->ShowFieldsWithoutRows(morsels);
      if (step.kind == kSchema) MR_RETURN_IF_ERROR(parser_->Choose(spec_));
      stopped_ = step.kind == kEnd && stops_at_end_mark_;
      needed_ = step.kind == kTooShort ? step.size : 1;
      if (step.kind != kTooShort) consumed_ += step.size;
    }
    if (stopped_) CountDiscarded(end - std::exchange(consumed_, end));
    return absl::OkStatus();
  }

  const DecodeSpec& spec_;
  std::unique_ptr<FrameParser> parser_;
  size_t needed_ = 1;  // Waiting bytes, before the parser is worth asking again.
  bool stops_at_end_mark_ = false;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<Splitter> CreateFrameSplitter(const DecodeSpec& spec) {
  return SplitFramesWith(spec.format->create_parser(), spec);
}

std::unique_ptr<Splitter> SplitFramesWith(std::unique_ptr<FrameParser> parser,
                                          const DecodeSpec& spec) {
  return std::make_unique<FrameSplitter>(spec, std::move(parser));
}

}  // namespace millrace
