#include "native/server/ingest/sources.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/server/ingest/source_writer.h"

namespace millrace {

class Sources::Running final : public SourceHost {
 public:
  Running(ServerContext& context, ServedStream& stream, size_t index)
      : context_(context),
        stream_(stream),
        source_(*stream.config().sources[index]),
        index_(index),
        name_(source_.traits().name),
        loop_(context.NextInputLoop()),
        tasks_(loop_.executor()),
        reading_(source_.Open(*this)) {}

  Task<> Start() {
    if (context_.journal().was_left_open() && stream_.config().durable &&
        !source_.traits().has_position) {
      Log(absl::StrCat("stream ", Quoted(stream_.config().name), ": ", name_,
                       ": the server did not stop cleanly, so rows that it had read and not yet "
                       "stored are lost, unless the source sends them again"));
    }
    Report({listening_ ? State::kOnline : State::kConnecting, 1});
    tasks_.Start(RunToItsEnd());
    // A full disk must not keep the server from starting.
    if (source_.traits().has_position && !started_) co_await starting_.Wait(kHealthyAfterMs);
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
    SourceWriter writer(context_.journal(), stream_, reader,
                        {.key = {"source " + stream_.config().name, PositionKey(reader)},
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

  void Report(const ConnectionSupervisor::Status& status) override {
    const bool is_news = status.error != status_.error || status.state == State::kError;
    if (!status.error.ok() && is_news) NoteError(status.error);
    status_ = status;
    const Json error = status.error.ok() ? Json() : FailureToJson(status.error);
    stream_.Note([index = index_, json = Json::Object({{"source", name_},
                                                       {"state", status.name()},
                                                       {"attempt", status.attempt},
                                                       {"error", error}})](StreamState& state) {
      state.NoteSource(index, json);
    });
  }

 private:
  using State = ConnectionSupervisor::State;

  // Addresses that differ only in their queries have one name.
  std::string PositionKey(const SourceReader& reader) const {
    if (std::string own = reader.name(); !own.empty()) return own;
    const std::string& name = source_.traits().name;
    const auto namesakes =
        std::ranges::count(std::span(stream_.config().sources).first(index_), name,
                           [](const SourcePtr& source) { return source->traits().name; });
    return namesakes == 0 ? name : absl::StrCat(name, " #", namesakes + 1);
  }

  Task<> RunToItsEnd() {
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

  ServerContext& context_;
  ServedStream& stream_;
  const Source& source_;
  size_t index_;
  std::string name_;
  Loop& loop_;
  TaskGroup tasks_;
  std::stop_source stop_;
  bool listening_ = false;
  bool started_ = false;
  AsyncEvent starting_;
  ConnectionSupervisor::Status status_;
  absl::Status logged_;
  absl::Status loss_;
  double next_log_ms_ = 0;
  Task<> reading_;  // Last, since opening may use the rest.
};

Sources::Sources(ServerContext& context) : context_(context) {}
Sources::~Sources() = default;

void Sources::Add(ServedStream& stream) {
  for (size_t index = 0; index < stream.config().sources.size(); ++index)
    sources_.push_back(std::make_unique<Running>(context_, stream, index));
}

Task<> Sources::Start() {
  TaskGroup all(context_.front().executor());
  for (const auto& source : sources_) all.Start(source->loop().Run(source->Start()));
  Must(co_await all.Join());
}

Task<> Sources::Stop() {
  TaskGroup all(context_.front().executor());
  for (const auto& source : sources_) all.Start(source->loop().Run(source->Stop()));
  Must(co_await all.Join());
}

}  // namespace millrace
