#include "native/server/ingest/sources.h"

#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/server/ingest/file_input.h"
#include "native/sources/known_file.h"

namespace millrace {

class Sources::Running {
 public:
  Running(ServerContext& context, ServedStream& stream, size_t index)
      : context_(context),
        stream_(stream),
        config_(stream.config().sources[index]),
        index_(index),
        name_(config_.name),
        loop_(context.NextInputLoop()),
        tasks_(loop_.executor()) {
    if (!config_.listen) return;
    acceptor_.emplace(ListenOn(loop_.context(), *config_.listen));
    name_ = BoundTo(*acceptor_, "listen").ToString();
  }

  Loop& loop() { return loop_; }

  Task<> Start() {
    Report({acceptor_ ? State::kOnline : State::kConnecting, 1});
    tasks_.Start(RunToItsEnd());
    // A full disk must not keep the server from starting.
    if (follows() && !started_) co_await starting_.Wait(kHealthyAfterMs);
  }

  Task<> Stop() {
    stop_.request_stop();
    (co_await tasks_.Join()).IgnoreError();
    Must(loss_);
  }

 private:
  using State = ConnectionSupervisor::State;

  bool follows() const { return config_.target["follow"].is_true(); }

  Task<> RunToItsEnd() {
    const absl::Status outcome = co_await Settled(Run());
    Started();
    if (!outcome.ok()) Report({State::kError, status_.attempt, outcome});
  }

  Task<> Run() {
    if (acceptor_) return Listen();
    return config_.target["path"].is_string() ? ReadFile() : Connect();
  }

  Task<> Connect() {
    const Json& target = config_.target;
    SourceWriter writer(stream_, {stop_.get_token()});
    if (target["endMark"].is_string()) writer.ExpectEndMark(target["endMark"].text() == "required");
    ConnectionSupervisor supervisor({
        .run = [&](auto& attempt) { return RunFeed(target, writer, attempt); },
        .changed = [this](const auto& status) { Report(status); },
        .retry_first_attempt = true,
        .reconnect = target["reconnect"].is_null() || target["reconnect"].is_true(),
        .clock = Clock::Steady(loop_.context()),
    });
    const std::stop_callback close(stop_.get_token(), [&] { supervisor.Close(); });
    co_await writer.Run(supervisor.Run());
  }

  Task<> ReadFile() {
    const FileInput input{context_,
                          stream_,
                          config_.target["path"].text(),
                          {"source " + stream_.config().name, config_.name},
                          stop_.get_token()};
    const absl::StatusOr<KnownFile> file = KnownFile::Open(input.path);
    if (follows() && !(file.ok() && file->IsCompressed())) {
      co_return co_await FollowFile(
          input, [this] { Started(); },
          [this](const absl::Status& absence) {
            Report({absence.ok() ? State::kOnline : State::kOffline, 1, absence});
          });
    }
    Started();
    Report({State::kOnline, 1});
    StreamMetrics account;
    co_await ReadWholeFile(input, {.is_source = true}, account);
    Report({State::kClosed, 1});
  }

  Task<> Listen() {
    const std::stop_callback close(stop_.get_token(), [this] { acceptor_->close(); });
    TaskGroup senders(loop_.executor());
    while (true) {
      Loop& home = context_.NextInputLoop();
      std::optional socket = co_await AcceptNext(*acceptor_, home.executor());
      if (!socket) break;
      if (senders.size() < context_.config().connections) {
        senders.Start(HostSender(home, *std::move(socket)));
      } else {
        NoteError(LimitExceeded("a sender was turned away, past the limit of ",
                                context_.config().connections, " connections"));
      }
    }
    Must(co_await senders.Join());
  }

  // A socket must be closed on its own loop.
  Task<> HostSender(Loop& home, boost::asio::ip::tcp::socket socket) {
    const std::stop_source stop;
    const std::stop_callback relay(stop_.get_token(),
                                   [&] { home.Post([stop] { stop.request_stop(); }); });
    const absl::Status outcome =
        co_await Settled(home.Run(ReadSender(std::move(socket), stop.get_token())));
    if (!outcome.ok() && !(stop_.stop_requested() && absl::IsUnavailable(outcome)))
      NoteError(outcome);
  }

  Task<> ReadSender(boost::asio::ip::tcp::socket socket, std::stop_token stop) {
    const ChannelPtr channel = OverSocket(std::move(socket), stop);
    SourceWriter writer(stream_, {stop});
    co_await writer.Run(ReadAll(*channel, writer));
  }

  void Started() {
    started_ = true;
    starting_.Notify();
  }

  void Report(const ConnectionSupervisor::Status& status) {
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

  // Only a change of fault is logged, so that senders cannot fill the log.
  void NoteError(const absl::Status& fault) {
    const absl::Status error = Within(name_, fault);
    // A file can be read again, and a socket cannot.
    if (stop_.stop_requested() && !config_.target["path"].is_string() &&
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
  const SourceConfig& config_;
  size_t index_;
  std::string name_;
  Loop& loop_;
  std::optional<boost::asio::ip::tcp::acceptor> acceptor_;
  TaskGroup tasks_;
  std::stop_source stop_;
  bool started_ = false;
  AsyncEvent starting_;
  ConnectionSupervisor::Status status_;
  absl::Status logged_;
  absl::Status loss_;
  double next_log_ms_ = 0;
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
