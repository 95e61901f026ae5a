#include "core/runtime/ingest/record_framer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/text/utf8.h"
#include "core/base/time/calendar.h"
#include "core/formats/auto/auto_format.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/formats/json/json_format.h"

namespace millrace {
namespace {

// As JSON, 21,5 would be two records.
bool HasDecimalComma(std::string_view body) {
  const std::string_view text = absl::StripPrefix(absl::StripAsciiWhitespace(body), "-");
  return text.find_first_not_of("0123456789,") == std::string_view::npos &&
         std::ranges::count(text, ',') == 1;
}

}  // namespace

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

// No string in JSON has a line end of its own, so those can all go.
std::string_view RecordFramer::AsRecords(std::string_view body, std::string& storage) const {
  if (spec_.format != &kAutoFormat && spec_.format != &kNdjsonFormat) return body;
  const std::string_view text = absl::StripAsciiWhitespace(absl::StripPrefix(body, kByteOrderMark));
  const size_t line_end = text.find('\n');
  if (line_end == std::string_view::npos || (text.front() != '{' && text.front() != '['))
    return body;
  const bool is_lines =
      absl::StripTrailingAsciiWhitespace(text.substr(0, line_end)).ends_with('}') &&
      text[line_end + 1] == '{';
  if (is_lines || !Json::Parse(text).ok()) return body;
  return storage = absl::StrReplaceAll(text, {{"\r", " "}, {"\n", " "}});
}

void RecordFramer::SplitBrokerMessage(const BrokerMessage& message, bool with_metadata,
                                      std::vector<Morsel>& morsels) {
  const size_t first = morsels.size();
  std::string storage;
  const std::string_view body = AsRecords(message.body, storage);
  const auto end = static_cast<uint32_t>(body.size() + 1);
  const auto copy_in = [&] {
    char* const room = Reserve(end);
    *std::ranges::copy(body, room).out = '\n';
    return std::string_view(room, end);
  };
  if (const std::string_view text = copy_in();
      waiting_bytes() == 0 && splitter_->StartsAnew(text)) {
    spent_ = true;
    copy_in();
  }
  absl::Status split =
      spec_.format == &kJsonFormat && HasDecimalComma(body)
          ? BadInput(
                "a number with a decimal comma is not JSON; read it as 'csv', with that 'decimal'")
          : SplitMessages({&end, 1}, morsels);
  // A record that was held back would be taken for one of a later message.
  if (split.ok() && waiting_bytes() > 0) split = Split(0, Splitter::Edge::kPause, morsels);
  if (!split.ok()) {
    spent_ = true;
    side_buffer_.Append(message.body.substr(0, kMaxSampleBytes));
    morsels.push_back({.kind = Morsel::Kind::kBad,
                       .note = std::string(split.message()),
                       .text = side_buffer_.view()});
  }
  if (!with_metadata) return;
  const auto metadata = std::make_shared<const BrokerMessage::Metadata>(
      ToValidUtf8(message.subject), ToValidUtf8(message.key),
      IsMissing(message.time) ? "" : FormatDate(message.time));
  for (Morsel& morsel : std::span(morsels).subspan(first)) morsel.message = metadata;
}

absl::Status RecordFramer::SplitEvents(size_t count, bool last, std::vector<Morsel>& morsels) {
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

absl::Status RecordFramer::Resume(std::string_view reader_state) {
  Reserve(0);
  return Note(splitter_->Resume(reader_state));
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
