#include "native/server/ingest/source_writer.h"

#include <utility>

#include "core/protocol/target.h"

namespace millrace {
namespace {

// What a fast source gathers during one commit.
constexpr size_t kMaxStagedBytes = 2 * kPauseBacklogBytes;

}  // namespace

SourceWriter::SourceWriter(ServedStream& stream, Options options)
    : stream_(stream),
      options_(std::move(options)),
      pipeline_(stream.MakePipeline(/*resumes=*/true)) {}

Task<> SourceWriter::Run(Task<> reading) {
  TaskGroup pump(co_await boost::asio::this_coro::executor);
  pump.Start(Pump());
  absl::Status outcome = co_await Settled(std::move(reading));
  closing_ = true;
  work_.Notify();
  Must(co_await pump.Join());
  ReportUnparsed(0);
  Must(failure_);
  Must(outcome);
}

void SourceWriter::Add(std::string_view bytes, Splitter::Edge edge) {
  Added(pipeline_->Add(bytes, edge, WallClockMs()));
}

void SourceWriter::Added(const absl::Status& outcome) {
  const bool first = !std::exchange(staged_, true);
  hurried_ |= pipeline_->staged_bytes() >= kRowGroupBytes;
  if (first || hurried_) work_.Notify();
  Must(outcome);
}

Task<> SourceWriter::Room() {
  while (failure_.ok() && pipeline_->staged_bytes() > kMaxStagedBytes) co_await progress_.Wait();
  Must(failure_);
}

Task<> SourceWriter::Flush() {
  staged_ = hurried_ = true;
  work_.Notify();
  while (failure_.ok() && (staged_ || delivering_)) co_await progress_.Wait();
  Must(failure_);
}

Task<> SourceWriter::Pump() {
  while (failure_.ok() && (staged_ || !closing_)) {
    if (!staged_) {
      co_await work_.Wait();
      continue;
    }
    if (!hurried_ && !closing_) co_await work_.Wait(kDecodeDelayMs);
    delivering_ = true;
    failure_ = co_await Settled(DeliverStaged());
    delivering_ = false;
    progress_.Notify();
  }
}

Task<> SourceWriter::DeliverStaged() {
  // A fault in the input stays with the inlet, and the reader meets it.
  pipeline_->Add("", Splitter::Edge::kPause, WallClockMs()).IgnoreError();
  const WriteBatch batch = pipeline_->Take();
  const Json place = options_.place && stream_.config().durable ? options_.place() : Json();
  staged_ = hurried_ = false;
  progress_.Notify();
  ReportUnparsed(pipeline_->framer().waiting_bytes());

  absl::Status outcome = co_await Settled(Attempt(batch, place));
  if (!outcome.ok() && options_.patience) {
    stream_.Note([outcome](StreamState& state) { state.NoteError(outcome); });
    while (!outcome.ok() && !options_.patience->stop_requested()) {
      co_await Sleep(kFirstRetryMs);
      outcome = co_await Settled(Attempt(batch, place));
    }
  }
  Must(outcome);
  if (options_.delivered) co_await options_.delivered(metrics_);
}

Task<> SourceWriter::Attempt(const WriteBatch& batch, const Json& place) {
  ServedStream::Receipt receipt;
  if (!place.is_null()) {
    receipt.record = [&](Database& database, const StreamMetrics& account) {
      StreamMetrics total = metrics_;
      total.Add(account);
      Json full = place;
      full.Add("account", total.ToJson(stream_.schema()));
      RecordOffset(database, options_.key, full);
    };
  }
  metrics_.Add(co_await stream_.Deliver(batch, std::move(receipt)));
}

void SourceWriter::ReportUnparsed(size_t bytes) {
  const auto change = static_cast<int64_t>(bytes - std::exchange(reported_unparsed_, bytes));
  if (change != 0) stream_.Note([change](StreamState& state) { state.NoteUnparsed(change); });
}

void SourceWriter::ExpectEndMark(bool required) {
  needs_end_mark_ = required;
  pipeline_->framer().StopAtEndMark();
}

void SourceWriter::Begin(Channel::Framing framing) {
  by_message_ = framing == Channel::Framing::kMessages;
  pipeline_->framer().ExpectEvents(framing == Channel::Framing::kEvents);
}

Task<bool> SourceWriter::Receive(std::string_view bytes) {
  if (by_message_) Added(pipeline_->AddMessage(std::exchange(bytes, {}), WallClockMs()));
  do {
    const std::string_view step = bytes.substr(0, pipeline_->step_bytes());
    if (!step.empty()) Add(step);
    bytes.remove_prefix(step.size());
    co_await Room();
  } while (!bytes.empty());
  co_return !pipeline_->framer().stopped();
}

void SourceWriter::End(bool clean) {
  RecordFramer& framer = pipeline_->framer();
  if (std::optional<std::string> id = framer.last_event_id()) last_event_id_ = std::move(id);
  const bool unmarked = clean && needs_end_mark_ && !framer.stopped();
  Add("", clean && !unmarked ? Splitter::Edge::kEnd : Splitter::Edge::kCut);
  if (unmarked) throw Failure(MissingEndMark());
}

}  // namespace millrace
