#include "native/client/server_client.h"

#include <deque>
#include <future>
#include <mutex>
#include <random>
#include <utility>

#include "core/base/limits.h"
#include "core/protocol/target.h"
#include "native/client/client_transport.h"

namespace millrace {
namespace {

const BufferOptions kLatestOnly{.capacity = 1, .overflow = Overflow::kDropOldest};

std::string RandomId() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random()), "-", absl::Hex(random()), "-", absl::Hex(random()), "-",
                      absl::Hex(random()));
}

// For a request that has one answer.
absl::StatusOr<Json> AwaitAnswer(ClientTransport& line, Json request, const std::stop_token& stop,
                                 std::string_view body = "") {
  struct Answer {
    void Give(absl::StatusOr<Json> value) {
      std::call_once(given, [&] { promise.set_value(std::move(value)); });
    }

    std::once_flag given;
    std::promise<absl::StatusOr<Json>> promise;
  };
  const auto cancelled = [] { return WithCode("CANCELLED", "the call was cancelled"); };
  if (stop.stop_requested()) return cancelled();
  const auto answer = std::make_shared<Answer>();
  std::future<absl::StatusOr<Json>> future = answer->promise.get_future();
  const auto receive = [answer](absl::StatusOr<ClientProtocol::Event> news) {
    news.ok() ? answer->Give(std::move(news->value)) : answer->Give(news.status());
  };
  MR_ASSIGN_OR_RETURN(const uint64_t id, line.Ask(std::move(request), receive, body));
  const std::stop_callback cancel(stop, [&] {
    line.Withdraw(id);
    answer->Give(cancelled());
  });
  return future.get();
}

// Asks for more only when it has run out. Pulls and pages come on different threads.
class EventReader : public std::enable_shared_from_this<EventReader> {
 public:
  using Event = ServerClient::Event;

  EventReader(std::shared_ptr<ClientTransport> line, Json request)
      : transport_(std::move(line)), request_(std::move(request)) {}

  void Pull(const Emit<Event>& emit) {
    const std::scoped_lock lock(mutex_);
    waiting_ = emit;
    if (id_ == 0) {
      const absl::StatusOr<uint64_t> id = transport_->Ask(
          request_, [self = shared_from_this()](const absl::StatusOr<ClientProtocol::Event>& news) {
            self->Take(news);
          });
      id_ = id.value_or(0);
      failure_ = id.status();
    }
    if (page_.empty()) transport_->Pull(id_);
    Answer();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    waiting_.reset();
    transport_->Withdraw(id_);
  }

 private:
  void Take(const absl::StatusOr<ClientProtocol::Event>& news) {
    const std::scoped_lock lock(mutex_);
    failure_ = news.status();
    if (news.ok()) page_.assign(news->value.items().begin(), news->value.items().end());
    Answer();
  }

  void Answer() {
    if (!waiting_ || (page_.empty() && failure_.ok())) return;
    const Emit<Event> emit = *std::exchange(waiting_, std::nullopt);
    if (page_.empty()) return emit.Fail(failure_);
    const Json& event = page_.front();
    Json ack = request_.Without({"op", "from"});
    ack.Add("op", "ack");
    ack.Add("seq", event["seq"]);
    emit({event["seq"].count(), event["time"].number(), event["data"], [line = transport_, ack] {
            return ack["cursor"].is_null() ? absl::OkStatus()
                                           : AwaitAnswer(*line, ack, {}).status();
          }});
    page_.pop_front();
  }

  const std::shared_ptr<ClientTransport> transport_;
  const Json request_;
  std::mutex mutex_;
  uint64_t id_ = 0;
  std::deque<Json> page_;
  std::optional<Emit<Event>> waiting_;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ServerClient>> ServerClient::Connect(const Scope& owner,
                                                                    std::string_view address,
                                                                    const Options& options) {
  MR_ASSIGN_OR_RETURN(Json target, ClientProtocol::TargetFor(
                                       address, options.token ? Json(*options.token) : Json()));
  MR_ASSIGN_OR_RETURN(target, CheckTarget(target, /*binary=*/false));
  MR_ASSIGN_OR_RETURN(OwnedScope scope, owner.Child());
  auto line = std::make_shared<ClientTransport>(
      std::move(target), options.retry_first_attempt,
      [changed = options.changed](const ConnectionSupervisor::Status& status) {
        if (changed) changed(status.name(), status.attempt, status.error);
      });
  MR_RETURN_IF_ERROR(scope.Defer([line] {
    line->Close();
    return absl::OkStatus();
  }));
  MR_RETURN_IF_ERROR(line->AwaitHello().status());
  return std::unique_ptr<ServerClient>(new ServerClient(std::move(line), std::move(scope)));
}

ServerClient::ServerClient(std::shared_ptr<ClientTransport> line, OwnedScope scope)
    : transport_(std::move(line)), scope_(std::move(scope)) {}

ServerClient::~ServerClient() = default;

absl::StatusOr<Json> ServerClient::Command(std::string_view name, Json args, std::string id,
                                           const std::stop_token& stop) {
  if (id.empty()) id = RandomId();
  absl::StatusOr<Json> result = AwaitAnswer(
      *transport_,
      Json::Object({{"op", "command"}, {"name", name}, {"args", std::move(args)}, {"key", id}}),
      stop);
  if (!result.ok() && stop.stop_requested())
    transport_->Ask(Json::Object({{"op", "abort"}, {"key", id}}), nullptr).IgnoreError();
  return result;
}

absl::Status ServerClient::Push(std::string_view stream, std::string_view input,
                                const std::stop_token& stop) {
  const std::string key = RandomId();
  for (uint64_t turn = 0; turn == 0 || !input.empty(); ++turn) {
    const std::string_view part = input.substr(0, kMaxPushBytes);
    input.remove_prefix(part.size());
    Json request = Json::Object(
        {{"op", "push"}, {"stream", stream}, {"key", key}, {"turn", turn}, {"end", input.empty()}});
    MR_RETURN_IF_ERROR(AwaitAnswer(*transport_, std::move(request), stop, part).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<Json> ServerClient::Sql(std::string_view text, Json options,
                                       const std::stop_token& stop) {
  return AwaitAnswer(*transport_,
                     Json::Object({{"op", "sql"}, {"sql", text}, {"options", std::move(options)}}),
                     stop);
}

absl::StatusOr<Json> ServerClient::Query(std::string_view stream, Json query,
                                         const std::stop_token& stop) {
  return AwaitAnswer(
      *transport_, Json::Object({{"op", "query"}, {"stream", stream}, {"query", std::move(query)}}),
      stop);
}

absl::StatusOr<Json> ServerClient::Read(std::string_view stream, std::string_view window,
                                        Json options, const std::stop_token& stop) {
  return AwaitAnswer(*transport_,
                     Json::Object({{"op", "read"},
                                   {"stream", stream},
                                   {"window", window},
                                   {"options", std::move(options)}}),
                     stop);
}

Flow<Json> ServerClient::Watch(std::string_view stream, std::string_view window,
                               Json options) const {
  return Subscribe(Json::Object({{"op", "watch"},
                                 {"stream", stream},
                                 {"window", window},
                                 {"options", std::move(options)}}),
                   kLatestOnly);
}

Flow<Json> ServerClient::Status() const {
  return Subscribe(Json::Object({{"op", "status"}}), kLatestOnly);
}
Flow<Json> ServerClient::Alerts() const {
  return Subscribe(Json::Object({{"op", "alerts"}}), kLatestOnly);
}

Flow<Json> ServerClient::Progress(std::string_view id) const {
  return Subscribe(Json::Object({{"op", "progress"}, {"key", id}}),
                   {.capacity = kDefaultQueueItems});
}

Flow<Json> ServerClient::SourceProgress(std::string_view id) const {
  return Subscribe(Json::Object({{"op", "sourceProgress"}, {"key", id}}),
                   {.capacity = kDefaultQueueItems});
}

Flow<Json> ServerClient::Subscribe(Json request, const BufferOptions& buffer) const {
  const auto setup = [line = transport_,
                      request = std::move(request)](const Emit<Json>& emit) -> Scope::Cleanup {
    const absl::StatusOr<uint64_t> id =
        line->Ask(request, [emit](absl::StatusOr<ClientProtocol::Event> news) {
          if (!news.ok()) return emit.Fail(news.status());
          if (news->kind == ClientProtocol::Event::Kind::kResult) return emit.End();
          emit(std::move(news->value));
        });
    if (!id.ok()) emit.Fail(id.status());
    return [line, id = id.value_or(0)] {
      line->Withdraw(id);
      return absl::OkStatus();
    };
  };
  return scope_.FromCallback<Json>(setup, buffer);
}

Flow<ServerClient::Event> ServerClient::Events(std::string_view topic,
                                               const EventsOptions& options) const {
  const auto reader = std::make_shared<EventReader>(
      transport_, Json::Object({{"op", "events"},
                                {"topic", topic},
                                {"from", options.from ? Json(*options.from) : Json()},
                                {"cursor", options.cursor ? Json(*options.cursor) : Json()},
                                {"reader", RandomId()}}));
  return scope_.FromPull<Event>([reader](const Emit<Event>& emit) { reader->Pull(emit); },
                                [reader] {
                                  reader->Close();
                                  return absl::OkStatus();
                                });
}

}  // namespace millrace
