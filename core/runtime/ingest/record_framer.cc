#include "core/runtime/ingest/record_framer.h"

#include <algorithm>

#include "core/base/time/calendar.h"
#include "core/formats/auto/auto_format.h"

namespace millrace {

RecordFramer::RecordFramer(const DecodeSpec& spec, bool resumes, Splitter::Origin origin)
    : spec_(spec), splitter_(Splitter::Create(spec, origin)), resumes_(resumes), origin_(origin) {}

void RecordFramer::ExpectEvents(bool events, std::vector<std::string> wanted) {
  events_.reset();
  if (!events) return;
  const auto is_name = [](const ColumnSpec& column) {
    return std::ranges::count(column.paths, PathSteps{std::string(kEventNamePath)},
                              &JsonPath::steps) > 0;
  };
  events_.emplace(EventStream::Options{.single_line = spec_.format->line_delimited ||
                                                      spec_.format == &kAutoFormat,
                                       .shows_names = std::ranges::any_of(spec_.columns, is_name),
                                       .wanted = std::move(wanted)},
                  event_progress_);
}

void RecordFramer::StopAtEndMark() {
  stops_at_end_mark_ = true;
  splitter_->StopAtEndMark();
}

void RecordFramer::CountLines() {
  counts_lines_ = true;
  splitter_->CountLines();
}

char* RecordFramer::Reserve(size_t count) {
  if (std::exchange(spent_, false)) {
    const std::unique_ptr<Splitter> earlier =
        std::exchange(splitter_, Splitter::Create(spec_, origin_));
    if (resumes_) splitter_->Continue(*earlier);
    if (stops_at_end_mark_) splitter_->StopAtEndMark();
    if (counts_lines_) splitter_->CountLines();
    failure_ = absl::OkStatus();
  }
  side_buffer_.Clear();
  return events_ || !failure_.ok() ? side_buffer_.Reserve(count) : splitter_->Reserve(count);
}

absl::Status RecordFramer::Split(size_t count, Splitter::Edge edge, std::vector<Morsel>& morsels) {
  spent_ = edge == Splitter::Edge::kEnd || edge == Splitter::Edge::kCut;
  if (!failure_.ok()) {
    dropped_bytes_ += count;
    return failure_;
  }
  const size_t first = morsels.size();
  const absl::Status split =
      events_ ? SplitEvents(count, spent_, morsels) : splitter_->Split(count, edge, morsels);
  millrace::SetFile(file_, std::span(morsels).subspan(first));
  return Note(split);
}

absl::Status RecordFramer::SplitMessages(std::span<const uint32_t> ends,
                                         std::vector<Morsel>& morsels) {
  if (failure_.ok()) return Note(splitter_->SplitMessages(ends, morsels));
  dropped_bytes_ += ends.empty() ? 0 : ends.back();
  return failure_;
}

absl::Status RecordFramer::SplitEvents(size_t count, bool last, std::vector<Morsel>& morsels) {
  if (!events_) return absl::OkStatus();
  side_buffer_.Commit(count);
  const EventStream::Messages messages = events_->Read(side_buffer_.view());
  std::ranges::copy(messages.bytes, splitter_->Reserve(messages.bytes.size()));
  MR_RETURN_IF_ERROR(splitter_->SplitMessages(messages.ends, morsels));
  morsels.insert(morsels.end(), messages.unwanted,
                 {.kind = Morsel::Kind::kSkipped, .text = side_buffer_.view().substr(0, 0)});
  if (last) MR_RETURN_IF_ERROR(splitter_->EndMessages(morsels));
  if (last || splitter_->waiting_bytes() == 0) event_progress_ = events_->progress();
  if (!last) return absl::OkStatus();
  side_buffer_.Clear();
  side_buffer_.Append(events_->TakeUnfinished());
  if (side_buffer_.size() > 0)
    morsels.push_back({.kind = Morsel::Kind::kBad,
                       .note = "an event was cut short",
                       .text = side_buffer_.view()});
  return absl::OkStatus();
}

absl::Status RecordFramer::Note(absl::Status status) {
  dropped_bytes_ +=
      splitter_->TakeDiscardedBytes() + (status.ok() ? 0 : splitter_->waiting_bytes());
  failure_ = status;
  return status;
}

size_t RecordFramer::waiting_bytes() const {
  if (spent_ || !failure_.ok()) return 0;
  return splitter_->waiting_bytes() + (events_ ? events_->waiting_bytes() : 0);
}

std::optional<std::string> RecordFramer::ReaderState() const {
  return spent_ || !failure_.ok() ? std::nullopt : splitter_->ReaderState();
}

absl::Status RecordFramer::Resume(std::string_view primer) {
  Reserve(0);
  return Note(splitter_->Resume(primer));
}

size_t RecordFramer::AllowUnmatched(size_t count, double now) {
  const double earned =
      std::max(0.0, now - std::exchange(allowance_time_, now)) / kSecondMs * kUnmatchedPerSecond;
  allowance_ = std::min<double>(allowance_ + earned, kMaxSamples);
  count = std::min(count, static_cast<size_t>(allowance_));
  allowance_ -= static_cast<double>(count);
  return count;
}

}  // namespace millrace
