#include "native/server/ingest/source_writer.h"

#include <utility>

#include "core/base/failure.h"
#include "native/server/ingest/reader_state.h"

namespace millrace {
namespace {

// What a fast source gathers during one commit.
constexpr size_t kMaxStagedBytes = 2 * kPauseBacklogBytes;

}  // namespace

SourceWriter::SourceWriter(Journal& journal, ServedStream& stream, SourceReader& reader,
                           Options options)
    : journal_(journal),
      stream_(stream),
      reader_(reader),
      options_(std::move(options)),
      pipeline_(stream.MakePipeline(/*resumes=*/true, options_.origin)) {
  if (options_.end_mark != EndMark::kIgnored) pipeline_->framer().StopAtEndMark();
}

Task<> SourceWriter::Run() {
  TaskGroup pump(co_await boost::asio::this_coro::executor);
  pump.Start(Pump());
  absl::Status outcome = co_await Settled(reader_.Read(*this, options_.stop));
  closing_ = true;
  work_.Notify();
  Must(co_await pump.Join());
  ReportUnparsed(0);
  Must(failure_);
  Must(outcome);
}

void SourceWriter::Begin(Channel::Framing framing) {
  by_message_ = framing == Channel::Framing::kMessages;
  pipeline_->framer().ExpectEvents(framing == Channel::Framing::kEvents, options_.wanted_events);
}

void SourceWriter::Add(std::string_view bytes) {
  Added(by_message_ ? pipeline_->AddMessage(bytes) : pipeline_->Add(bytes, Splitter::Edge::kMore));
}

void SourceWriter::Add(const BrokerMessage& message) {
  if (const absl::Status fault = pipeline_->Add(message); !fault.ok()) NoteFault(fault);
  Added(absl::OkStatus());
}

void SourceWriter::End(bool whole) {
  using enum Splitter::Edge;
  const RecordFramer& framer = pipeline_->framer();
  const absl::Status verdict = whole ? CheckEnd(options_.end_mark, framer) : absl::OkStatus();
  Added(pipeline_->Add("", whole && verdict.ok() ? kEnd : kCut));
  Must(verdict);
}

void SourceWriter::Added(const absl::Status& outcome) {
  const bool first = !std::exchange(staged_, true);
  hurried_ |= pipeline_->staged_bytes() >= kRowGroupBytes;
  if (first || hurried_) work_.Notify();
  if (const absl::Status warning = pipeline_->framer().TakeWarning(); !warning.ok())
    NoteFault(warning);
  Must(outcome);
}

Task<> SourceWriter::Room() {
  while (failure_.ok() && pipeline_->staged_bytes() > kMaxStagedBytes) co_await progress_.Wait();
  Must(failure_);
}

void SourceWriter::NoteFault(const absl::Status& fault) {
  stream_.Note(
      [error = Within(options_.key.file, fault)](StreamState& state) { state.NoteError(error); });
}

PositionStore* SourceWriter::store() { return stream_.config().durable ? this : nullptr; }

Task<Json> SourceWriter::Recall() {
  Json position = co_await journal_.Read(
      [&](Database& database) { return FindOffset(database, options_.key); });
  metrics_ = StreamMetrics::FromJson(position["account"], stream_.spec()->schema());
  co_return position;
}

Json SourceWriter::SaveFramer() { return SaveReaderState(*pipeline_); }

bool SourceWriter::RestoreFramer(const Json& saved) {
  return RestoreReaderState(saved, *pipeline_);
}

absl::Status SourceWriter::Skip(std::string_view bytes, Splitter::Edge edge) {
  return pipeline_->Skip(bytes, edge);
}

absl::Status SourceWriter::FinishSkipping(bool ended) {
  const bool ends_line = ended && !pipeline_->framer().is_binary();
  return Skip(ends_line ? "\n" : "", Splitter::Edge::kPause);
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
  // A fault in the input stays with the framer, and the reader meets it.
  pipeline_->Add("", Splitter::Edge::kPause).IgnoreError();
  const WriteBatch batch = pipeline_->Take();
  const Json position = reader_.Position();
  staged_ = hurried_ = false;
  progress_.Notify();
  ReportUnparsed(pipeline_->framer().waiting_bytes());

  absl::Status outcome = co_await Settled(Attempt(batch, position));
  if (!outcome.ok() && options_.patient) {
    stream_.Note([outcome](StreamState& state) { state.NoteError(outcome); });
    while (!outcome.ok() && !options_.stop.stop_requested()) {
      co_await Sleep(kFirstRetryMs);
      outcome = co_await Settled(Attempt(batch, position));
    }
  }
  Must(outcome);
  if (!position.is_null()) reader_.Acknowledge(position);
  if (options_.delivered) co_await options_.delivered(metrics_);
}

Task<> SourceWriter::Attempt(const WriteBatch& batch, const Json& position) {
  ServedStream::Receipt receipt;
  if (!position.is_null() && stream_.config().durable) {
    receipt.record = [&](Database& database, const StreamMetrics& metrics) {
      StreamMetrics total = metrics_;
      total.Add(metrics);
      Json full = position;
      full.Add("account", total.ToJson(stream_.spec()->schema()));
      RecordOffset(database, options_.key, full);
    };
  }
  metrics_.Add(co_await stream_.Deliver(batch, std::move(receipt)));
}

void SourceWriter::ReportUnparsed(size_t bytes) {
  const auto change = static_cast<int64_t>(bytes - std::exchange(reported_unparsed_, bytes));
  if (change != 0) stream_.Note([change](StreamState& state) { state.NoteUnparsed(change); });
}

}  // namespace millrace
