// The native column of docs/reference/surfaces.md, for e2e/surfaces.test.mjs: surfaces_twin NAME
// SERVER.

#include <chrono>
#include <functional>
#include <future>
#include <iostream>
#include <map>

#include "core/base/failure.h"
#include "native/client/server_client.h"
#include "native/flow/javascript_only.h"
#include "native/sources/feed_source.h"

namespace millrace::surfaces_twin {
namespace {

using std::chrono::milliseconds;

template <typename T>
Json ListOf(const std::vector<T>& items) {
  Json list = Json::Array();
  for (const T& item : items) list.Push(item);
  return list;
}

class Surfaces {
 public:
  explicit Surfaces(std::string server) : server_(std::move(server)) {}

  Json Run(const std::string& name) {
    const std::map<std::string, std::function<Json()>> surfaces = {
        {"subscribe/next/close", [&] { return Subscribe(); }},
        {"map/filter/take",
         [&] {
           return All(host_->From<int>({1, 2, 3, 4, 5, 6})
                          .Map([](int n) { return 10 * n; })
                          .Filter([](int n) { return n > 20; })
                          .Take(2));
         }},
        {"merge",
         [&] {
           return Must(host_->From<int>({1, 2})
                           .Merge({host_->From<int>({10, 20})})
                           .Reduce(std::plus(), 0)
                           .Wait());
         }},
        {"overflow policies", [&] { return Overflows(); }},
        {"resumeAfter", [&] { return ResumeAfter(); }},
        {"every", [&] { return Every(); }},
        {"typed events", [&] { return TypedEvents(); }},
        {"replay", [&] { return Replay(); }},
        {"durable cursor", [&] { return ListOf<Json>({ReadOneEvent(), ReadOneEvent()}); }},
        {"provide/require", [&] { return Require(); }},
        {"from", [&] { return All(host_->From<int>({1, 2})); }},
        {"timerStream", [&] { return Ticks(); }},
        {"fromCallback", [&] { return All(host_->FromCallback<int>(EmitOne)); }},
        {"queue", [&] { return First(Filled({}, {1}).Read()); }},
        {"hub", [&] { return FanOut(); }},
        {"uiStream", [&] { return First(UiStream(*host_)); }},
        {"reactiveStream", [&] { return First(ReactiveStream(*host_)); }},
        {"httpStream", [&] { return First(HttpStream(*host_)); }},
        {"fileStream", [&] { return First(FileStream(*host_)); }},
        {"webSocketStream", [&] { return First(WebSocketStream(*host_)); }},
        {"connect: file",
         [] { return Must(CheckFeedTarget(Json::Object({{"file", true}}), false)); }},
    };
    return surfaces.at(name)();
  }

 private:
  template <typename T>
  static Json All(const Flow<T>& flow) {
    return ListOf(Must(flow.Collect().Wait()));
  }

  template <typename T>
  static Json First(const Flow<T>& flow) {
    return Must(flow.First().Wait()).value();
  }

  static Scope::Cleanup EmitOne(const Emit<int>& emit) {
    emit(1);
    emit.End();
    return absl::OkStatus;
  }

  Queue<int> Filled(const BufferOptions& buffer, const std::vector<int>& items,
                    uint64_t replay = 0) {
    Queue<int> queue = Must(host_->MakeQueue<int>(buffer, replay));
    for (const int item : items) queue.Offer(item);
    return queue;
  }

  void Advance(double ms) {
    clock_->Advance(ms, [this] { host_->AwaitIdle(); });
  }

  Json Subscribe() {
    const Subscription<int> subscription = host_->Subscribe(host_->From<int>({1, 2, 3}));
    const int first = Must(subscription.Next()).value();
    Must(subscription.Close());
    return ListOf<Json>({first, !Must(subscription.Next())});
  }

  Json Overflows() {
    Json outcomes = Json::Array();
    for (const Overflow policy :
         {Overflow::kDropNewest, Overflow::kDropOldest, Overflow::kBlock, Overflow::kError}) {
      const Queue<int> queue = Filled({.capacity = 2, .overflow = policy}, {1, 2, 3});
      queue.End();
      const absl::StatusOr<std::vector<int>> items = queue.Read().Collect().Wait();
      outcomes.Push(items.ok() ? ListOf(*items) : ErrorCode(items.status()));
    }
    return outcomes;
  }

  Json ResumeAfter() {
    const Queue<int> queue = Filled({1, Overflow::kBlock, milliseconds(50)}, {});
    Json taken = ListOf<Json>({queue.Offer(1), queue.Offer(2)});
    First(queue.Read());
    taken.Push(queue.Offer(3));
    Advance(50);
    taken.Push(queue.Offer(4));
    return taken;
  }

  Json Every() {
    std::vector<int> log;
    const auto body = [&](int n, const Context& context) {
      log.push_back(n);
      return context.scope().Defer([&log, n] {
        log.push_back(-n);
        return absl::OkStatus();
      });
    };
    Must(host_->Every(host_->From<int>({1, 2}), body).Wait());
    return ListOf(log);
  }

  Json TypedEvents() {
    std::vector<int> seen;
    const absl::StatusOr<Done> end =
        host_->From<int>({1, 1, 2, -1, 3})
            .Events([](int n) { return n > 0 ? absl::OkStatus() : BadInput("not positive"); },
                    [](int n) { return absl::StrCat(n); })
            .ForEach([&](int n) { seen.push_back(n); })
            .Wait();
    return ListOf<Json>({ListOf(seen), ErrorCode(end.status())});
  }

  Json Replay() {
    const Queue<int> queue = Filled({}, {1, 2, 3}, /*replay=*/2);
    All(queue.Read().Take(3));
    return All(queue.Read(2).Take(2));
  }

  Json ReadOneEvent() {
    const std::unique_ptr<ServerClient> client = Must(ServerClient::Connect(*host_, server_, {}));
    const ServerClient::Event event =
        Must(client->Events("audit", {.cursor = "Native"}).First().Wait()).value();
    Must(event.acknowledge());
    return event.data;
  }

  Json Require() {
    std::promise<int> first;
    Must(host_->Require<int>("numbers", [&](const Flow<int>& flow, const Scope&) {
      flow.First().Then([&](const absl::StatusOr<std::optional<int>>& item) {
        first.set_value(item->value_or(0));
      });
    }));
    const Queue<int> queue = Filled({}, {7});
    Must(host_->Provide("numbers", queue));
    return first.get_future().get();
  }

  Json Ticks() {
    const Running<std::vector<uint64_t>> ticks = host_->TimerStream(milliseconds(10), 3).Collect();
    Advance(30);
    return ListOf(Must(ticks.Wait()));
  }

  Json FanOut() {
    const Hub<int> hub = Must(host_->MakeHub<int>());
    const auto one = hub.Read().First();
    const auto other = hub.Read().First();
    hub.Publish(1);
    return ListOf<int>({Must(one.Wait()).value(), Must(other.Wait()).value()});
  }

  std::string server_;
  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  std::unique_ptr<Host> host_ = Must(Host::Create({.clock = clock_}));
};

}  // namespace
}  // namespace millrace::surfaces_twin

// NOLINTNEXTLINE(bugprone-exception-escape): a test may simply die.
int main(int argc, char** argv) {
  using millrace::Json;
  if (argc != 3) return 2;
  Json value;
  const absl::Status outcome =
      millrace::Catching([&] { value = millrace::surfaces_twin::Surfaces(argv[2]).Run(argv[1]); });
  std::cout << (outcome.ok() ? Json::Object({{"value", value}})
                             : Json::Object({{"error", millrace::FailureToJson(outcome)}}))
                   .Write();
}
