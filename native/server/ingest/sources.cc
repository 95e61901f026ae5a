#include "native/server/ingest/sources.h"

#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/journal/position_keys.h"
#include "native/server/ingest/source_writer.h"

namespace millrace {
namespace {

constexpr double kStrayCheckMs = 15'000;

std::string SourcesOf(const ServedStream& stream) { return "source " + stream.config().name; }

std::vector<KeyHolder> KeyHoldersOf(const ServedStream& stream) {
  std::vector<KeyHolder> holders;
  for (const SourcePtr& source : stream.config().sources) {
    const Source::Traits& traits = source->traits();
    holders.push_back({traits.identity.empty() ? traits.name : traits.identity,
                       traits.address.empty() ? traits.name : traits.address});
  }
  return holders;
}

// A broker's other troubles are for the source itself to tell.
Task<> WatchForStrays(ServedStream& stream, const PartedSubject& subject, std::stop_token stop) {
  absl::Status told;
  do {
    const absl::Status found = co_await Settled(subject.CheckForStrays(stop));
    if (!absl::IsDataLoss(found) || std::exchange(told, found) == found) continue;
    Log(absl::StrCat("stream ", Quoted(stream.config().name), ": ", found.message()));
    stream.Note([found](StreamState& state) { state.NoteError(found); });
  } while (co_await Elapse(kStrayCheckMs, stop));
}

}  // namespace

class Sources::Running final : public SourceHost {
 public:
  Running(Sources& owner, ServedStream& stream, size_t index)
      : owner_(owner),
        context_(owner.context_),
        stream_(stream),
        source_(*stream.config().sources[index]),
        index_(index),
        name_(source_.traits().name),
        loop_(context_.NextInputLoop()),
        tasks_(loop_.executor()),
        reading_(source_.Open(*this)) {
    ++context_.sources_behind();
    owner_.lookups_behind_ += is_lookup();
  }

  Task<> Start(std::string position_key) {
    position_key_ = std::move(position_key);
    if (context_.journal().was_left_open() && stream_.config().durable &&
        !source_.traits().has_position) {
      Log(absl::StrCat("stream ", Quoted(stream_.config().name), ": ", name_,
                       ": the server did not stop cleanly, so rows that it had read and not yet "
                       "stored are lost, unless the source sends them again"));
    }
    Report({listening_ ? State::kOnline : State::kConnecting, 1});
    tasks_.Start(RunToItsEnd());
    // A full disk must not keep the server from starting.
    if (source_.traits().has_position && !started_ && !context_.config().cluster)
      co_await starting_.Wait(kHealthyAfterMs);
  }

  Task<> Stop() {
    stop_.request_stop();
    (co_await tasks_.Join()).IgnoreError();
    Must(loss_);
  }

  Loop& loop() override { return loop_; }
  std::stop_token stop_token() const override { return stop_.get_token(); }
  Retry retry() const override { return Retry::kAlways; }

  Task<> Run(SourceReader& reader, std::stop_token stop) override {
    SourceWriter writer(
        context_.journal(), stream_, reader,
        {.key = {SourcesOf(stream_), reader.name().empty() ? position_key_ : reader.name()},
         .end_mark = source_.traits().end_mark,
         .stop = std::move(stop),
         .patient = true,
         .wanted_events = source_.traits().wanted_events});
    co_await writer.Run();
  }

  void Listening(const Endpoint& bound) override {
    name_ = bound.ToString();
    listening_ = true;
  }
  Loop& NextSenderLoop() override { return context_.NextInputLoop(); }
  uint64_t max_senders() const override { return context_.config().connections; }
  void NoteSenderError(const absl::Status& error) override { NoteError(error); }

  void Started() override {
    started_ = true;
    starting_.Notify();
  }

  void NoteLag(uint64_t messages) override {
    if (std::exchange(lag_, messages) != messages) Show();
  }

  void CaughtUp() override {
    --context_.sources_behind();
    owner_.lookups_behind_ -= is_lookup();
  }

  void Report(const ConnectionSupervisor::Status& status) override {
    const bool is_news = status.error != status_.error || status.state == State::kError;
    if (!status.error.ok() && is_news) NoteError(status.error);
    status_ = status;
    Show();
  }

 private:
  using State = ConnectionSupervisor::State;

  // In a cluster, it is read whole, and before any row that might look something up in it.
  bool is_lookup() const {
    return context_.config().cluster && stream_.config().spec.partitioning.parts == 0;
  }

  void Show() {
    Json json =
        Json::Object({{"source", name_},
                      {"state", status_.name()},
                      {"attempt", status_.attempt},
                      {"error", status_.error.ok() ? Json() : FailureToJson(status_.error)}});
    if (lag_) json.Add("lag", *lag_);
    stream_.Note([index = index_, json = std::move(json)](StreamState& state) {
      state.NoteSource(index, json);
    });
  }

  Task<> RunToItsEnd() {
    while (!is_lookup() && owner_.lookups_behind_ > 0) {
      if (!co_await Elapse(kDecodeDelayMs, stop_.get_token())) co_return;
    }
    const absl::Status outcome = co_await Settled(std::move(reading_));
    Started();
    if (!outcome.ok()) Report({State::kError, status_.attempt, outcome});
  }

  // Only a change of fault is logged, so that senders cannot fill the log.
  void NoteError(const absl::Status& fault) {
    const absl::Status error = Within(name_, fault);
    if (stop_.stop_requested() && !source_.traits().has_position &&
        (IsJournalFailed(fault) || IsMemoryFull(fault)))
      loss_.Update(Within("rows that had been read are lost", error));
    if (std::exchange(logged_, error) != error && SteadyClockMs() >= next_log_ms_) {
      next_log_ms_ = SteadyClockMs() + kFirstRetryMs;
      Log(absl::StrCat("stream ", Quoted(stream_.config().name), ": ", error.message()));
    }
    stream_.Note([error](StreamState& state) { state.NoteError(error); });
  }

  Sources& owner_;
  ServerContext& context_;
  ServedStream& stream_;
  const Source& source_;
  size_t index_;
  std::string name_;
  std::string position_key_;
  Loop& loop_;
  TaskGroup tasks_;
  std::stop_source stop_;
  bool listening_ = false;
  bool started_ = false;
  AsyncEvent starting_;
  ConnectionSupervisor::Status status_;
  std::optional<uint64_t> lag_;
  absl::Status logged_;
  absl::Status loss_;
  double next_log_ms_ = 0;
  Task<> reading_;  // Last, since opening may use the rest.
};

Sources::Sources(ServerContext& context) : context_(context) {}
Sources::~Sources() = default;

void Sources::Add(ServedStream& stream) {
  streams_.push_back(&stream);
  for (size_t index = 0; index < stream.config().sources.size(); ++index)
    sources_.push_back(std::make_unique<Running>(*this, stream, index));
}

Task<> Sources::Start() {
  std::vector<std::string> keys;  // In the order of `sources_`.
  for (ServedStream* stream : streams_) {
    const std::vector<std::string> own =
        co_await AssignPositionKeys(context_.journal(), SourcesOf(*stream), KeyHoldersOf(*stream));
    keys.insert(keys.end(), own.begin(), own.end());
    for (const PartedSubject& subject : stream->config().parted_subjects)
      context_.StartJob(context_.NextInputLoop(),
                        std::bind_front(WatchForStrays, std::ref(*stream), std::cref(subject)));
  }
  TaskGroup all(context_.front().executor());
  for (size_t i = 0; i < sources_.size(); ++i)
    all.Start(sources_[i]->loop().Run(sources_[i]->Start(keys[i])));
  Must(co_await all.Join());
}

Task<> Sources::Stop() {
  TaskGroup all(context_.front().executor());
  for (const auto& source : sources_) all.Start(source->loop().Run(source->Stop()));
  Must(co_await all.Join());
}

}  // namespace millrace
