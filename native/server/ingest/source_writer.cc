#include "native/server/ingest/source_writer.h"

#include <utility>

#include "core/protocol/target.h"

namespace millrace {
namespace {

// What a fast source gathers during one commit.
constexpr size_t kMaxStagedBytes = 2 * kPauseBacklogBytes;

}  // namespace

Feeder::Feeder(ServedStream& stream, Options options)
    : stream_(stream), options_(std::move(options)), intake_(stream.MakeIntake(/*resumes=*/true)) {}

Task<> Feeder::Run(Task<> reading) {
  TaskGroup pump(co_await boost::asio::this_coro::executor);
  pump.Start(Pump());
  absl::Status outcome = co_await Settled(std::move(reading));
  closing_ = true;
  work_.Ring();
  Must(co_await pump.Join());
  ReportUnparsed(0);
  Must(failure_);
  Must(outcome);
}

void Feeder::Add(std::string_view bytes, Splitter::Edge edge) {
  Added(intake_->Add(bytes, edge, WallClockMs()));
}

void Feeder::Added(const absl::Status& outcome) {
  const bool first = !std::exchange(staged_, true);
  hurried_ |= intake_->staged_bytes() >= kParcelBytes;
  if (first || hurried_) work_.Ring();
  Must(outcome);
}

Task<> Feeder::Room() {
  while (failure_.ok() && intake_->staged_bytes() > kMaxStagedBytes) co_await progress_.Wait();
  Must(failure_);
}

Task<> Feeder::Flush() {
  staged_ = hurried_ = true;
  work_.Ring();
  while (failure_.ok() && (staged_ || delivering_)) co_await progress_.Wait();
  Must(failure_);
}

Task<> Feeder::Pump() {
  while (failure_.ok() && (staged_ || !closing_)) {
    if (!staged_) {
      co_await work_.Wait();
      continue;
    }
    if (!hurried_ && !closing_) co_await work_.Wait(kDecodeDelayMs);
    delivering_ = true;
    failure_ = co_await Settled(DeliverStaged());
    delivering_ = false;
    progress_.Ring();
  }
}

Task<> Feeder::DeliverStaged() {
  // A fault in the input stays with the inlet, and the reader meets it.
  intake_->Add("", Splitter::Edge::kPause, WallClockMs()).IgnoreError();
  const Delivery delivery = intake_->Take();
  const Json place = options_.place && stream_.config().durable ? options_.place() : Json();
  staged_ = hurried_ = false;
  progress_.Ring();
  ReportUnparsed(intake_->inlet().waiting_bytes());

  absl::Status outcome = co_await Settled(Attempt(delivery, place));
  if (!outcome.ok() && options_.patience) {
    stream_.Note([outcome](StreamState& state) { state.NoteError(outcome); });
    while (!outcome.ok() && !options_.patience->stop_requested()) {
      co_await Sleep(kFirstRetryMs);
      outcome = co_await Settled(Attempt(delivery, place));
    }
  }
  Must(outcome);
  if (options_.delivered) co_await options_.delivered(account_);
}

Task<> Feeder::Attempt(const Delivery& delivery, const Json& place) {
  ServedStream::Receipt receipt;
  if (!place.is_null()) {
    receipt.record = [&](Database& database, const Account& account) {
      Account total = account_;
      total.Add(account);
      Json full = place;
      full.Add("account", total.ToJson(stream_.schema()));
      RecordPlace(database, options_.key, full);
    };
  }
  account_.Add(co_await stream_.Deliver(delivery, std::move(receipt)));
}

void Feeder::ReportUnparsed(size_t bytes) {
  const auto change = static_cast<int64_t>(bytes - std::exchange(reported_unparsed_, bytes));
  if (change != 0) stream_.Note([change](StreamState& state) { state.NoteUnparsed(change); });
}

void Feeder::ExpectEndMark(bool required) {
  needs_end_mark_ = required;
  intake_->inlet().StopAtEndMark();
}

void Feeder::Begin(Channel::Framing framing) {
  by_message_ = framing == Channel::Framing::kMessages;
  intake_->inlet().ExpectEvents(framing == Channel::Framing::kEvents);
}

Task<bool> Feeder::Receive(std::string_view bytes) {
  if (by_message_) Added(intake_->AddMessage(std::exchange(bytes, {}), WallClockMs()));
  do {
    const std::string_view step = bytes.substr(0, intake_->step_bytes());
    if (!step.empty()) Add(step);
    bytes.remove_prefix(step.size());
    co_await Room();
  } while (!bytes.empty());
  co_return !intake_->inlet().stopped();
}

void Feeder::End(bool clean) {
  Inlet& inlet = intake_->inlet();
  if (std::optional<std::string> id = inlet.last_event_id()) last_event_id_ = std::move(id);
  const bool unmarked = clean && needs_end_mark_ && !inlet.stopped();
  Add("", clean && !unmarked ? Splitter::Edge::kEnd : Splitter::Edge::kCut);
  if (unmarked) throw Failure(MissingEndMark());
}

}  // namespace millrace
