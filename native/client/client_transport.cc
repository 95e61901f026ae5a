#include "native/client/client_transport.h"

#include <utility>

#include "core/base/failure.h"

namespace millrace {

ClientTransport::ClientTransport(Json target, bool retry_first_attempt, Listener listener)
    : target_(std::move(target)),
      listener_(std::move(listener)),
      supervisor_({.run = [this](auto& attempt) { return Run(attempt); },
                   .changed = [this](const auto& status) { Changed(status); },
                   .retry_first_attempt = retry_first_attempt,
                   .reconnect = true,
                   .clock = Clock::Steady(loop_.context())}) {
  loop_.Spawn(supervisor_.Run());
}

ClientTransport::~ClientTransport() {  // NOLINT(bugprone-exception-escape): only if memory runs
                                       // out.
  Close();
  loop_.Stop();
}

void ClientTransport::Close() {
  loop_.Post([this] { supervisor_.Close(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return finished_; });
}

absl::StatusOr<Json> ClientTransport::AwaitHello() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !hello_.is_null() || !ended_.ok(); });
  MR_RETURN_IF_ERROR(ended_);
  return hello_;
}

absl::StatusOr<uint64_t> ClientTransport::Ask(Json request, Receiver receiver,
                                              std::string_view body) {
  const std::scoped_lock lock(mutex_);
  MR_RETURN_IF_ERROR(ended_);
  MR_ASSIGN_OR_RETURN(const uint64_t id, protocol_.Ask(std::move(request), body));
  receivers_[id] = std::move(receiver);
  WakeWriter();
  return id;
}

void ClientTransport::Pull(uint64_t id) {
  const std::scoped_lock lock(mutex_);
  protocol_.Pull(id);
  WakeWriter();
}

void ClientTransport::Withdraw(uint64_t id) {
  decltype(receivers_)::node_type withdrawn;  // Its captures may call back as they go.
  const std::scoped_lock lock(mutex_);
  protocol_.Withdraw(id);
  withdrawn = receivers_.extract(id);
  WakeWriter();
}

void ClientTransport::WakeWriter() {
  loop_.Post([this] { outgoing_.Notify(); });
}

Task<> ClientTransport::Run(ConnectionSupervisor::Attempt& attempt) {
  co_await UseChannel(target_, {attempt.stop_token()},
                      [&](Channel& channel) { return Converse(channel, attempt); });
}

Task<> ClientTransport::Converse(Channel& channel, ConnectionSupervisor::Attempt& attempt) {
  TaskGroup writing(loop_.executor());
  writing.Start(WriteAll(channel, attempt.stop_token()));
  const absl::Status outcome = co_await Settled(ReadAll(channel, attempt));
  attempt.Abort(outcome);
  outgoing_.Notify();
  (co_await writing.Join()).IgnoreError();
  const std::scoped_lock lock(mutex_);
  protocol_.Disconnected();
  Must(outcome);
}

Task<> ClientTransport::WriteAll(Channel& channel, std::stop_token stop) {
  const auto take = [this] {
    const std::scoped_lock lock(mutex_);
    return protocol_.TakeOutgoing();
  };
  while (!stop.stop_requested()) {
    const std::vector<std::string> messages = take();
    if (messages.empty()) co_await outgoing_.Wait();
    for (const std::string& message : messages) co_await channel.Write(message);
  }
}

Task<> ClientTransport::ReadAll(Channel& channel, ConnectionSupervisor::Attempt& attempt) {
  using enum ClientProtocol::Event::Kind;
  while (true) {
    attempt.Listening();
    const std::optional<std::string_view> message = co_await channel.Read();
    if (!message) throw Failure(ConnectFailed("the server closed the connection"));

    std::unique_lock lock(mutex_);
    absl::StatusOr<ClientProtocol::Event> news =
        protocol_.Receive(message->substr(0, message->find('\n')));
    // No other attempt would go better.
    if (absl::IsUnavailable(news.status())) throw Failure(ConnectRefused(news.status().message()));
    Must(news.status());
    if (news->kind == kHello) hello_ = news->value;
    if (news->kind == kRows) news->value = Must(Json::Parse(Must(protocol_.Rows(news->id))));
    const auto found = receivers_.find(news->id);
    const Receiver receiver = found != receivers_.end() ? found->second : nullptr;
    if (news->kind == kResult || news->kind == kError) receivers_.erase(news->id);
    lock.unlock();

    outgoing_.Notify();
    if (news->kind == kHello) attempt.Opened(news->value["staleAfterMs"].number());
    if (news->kind == kError) news = FailureFromJson(news->value);
    if (receiver) receiver(std::move(news));
  }
}

void ClientTransport::Changed(const ConnectionSupervisor::Status& status) {
  using enum ConnectionSupervisor::State;
  if (listener_) listener_(status);
  if (status.state == kClosed || status.state == kError) {
    const absl::Status end = status.error.ok() ? Closed("this client is closed")
                                               : Within(ShownTarget(target_), status.error);
    std::unique_lock lock(mutex_);
    ended_ = end;
    const std::map<uint64_t, Receiver> receivers = std::exchange(receivers_, {});
    lock.unlock();
    for (const auto& [id, receiver] : receivers) {
      if (receiver) receiver(end);
    }
    lock.lock();
    finished_ = true;
  }
  changed_.notify_all();
}

}  // namespace millrace
