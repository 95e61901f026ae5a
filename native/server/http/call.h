#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "native/flow/scope.h"
#include "native/server/http/exchange.h"
#include "native/server/redaction.h"

namespace millrace {

// Gives each item of `hub` to `take` until the result goes. `take` must not wait, and must own what
// it uses, since an item may already be on its way by then.
template <typename T>
OwnedScope Listen(const Scope& flows, const Hub<T>& hub, std::shared_ptr<Peer> peer,
                  std::function<void(const T&)> take) {
  OwnedScope scope = Must(flows.Child());
  scope.Adopt(hub.Read({.capacity = kDefaultQueueItems}))
      .ForEach(std::move(take))
      .Then([peer = std::move(peer)](const absl::StatusOr<Done>& end) {
        if (ErrorCode(end.status()) == "ASYNC_STREAM_OVERFLOW") peer->DropAsTooSlow();
      });
  return scope;
}

// One request on /ws, from its arrival until its last answer.
class Call {
 public:
  Call(std::shared_ptr<Peer> peer, Json request, std::string body, bool is_redacted)
      : peer_(std::move(peer)),
        request_(std::move(request)),
        body_(std::move(body)),
        is_redacted_(is_redacted) {}

  const std::shared_ptr<Peer>& peer() const { return peer_; }
  uint64_t id() const { return request_["id"].count(); }
  const std::string& body() const { return body_; }
  const Json& operator[](std::string_view field) const { return request_[field]; }

  // Statistics or progress, as its client may see them.
  Json Shown(const Json& json) const { return is_redacted_ ? Redacted(json) : json; }

  // These do nothing once it is cancelled.
  void Send(Push push) const {
    if (!cancelled()) peer_->Send(absl::StrCat(R"({"id":)", id(), ","), std::move(push), false);
  }
  void SendWithBody(const Json& result, Push body) const {
    if (cancelled()) return;
    peer_->Send(Json::Object({{"id", id()}, {"result", result}}).Write() + "\n", std::move(body),
                true);
  }

  void Cancel() {
    stop_.request_stop();
    Wake();
  }
  bool cancelled() const { return stop_.stop_requested(); }
  std::stop_token stop_token() const { return stop_.get_token(); }

  // The client asks for more. Asking twice is asking once.
  void Pull() {
    pulled_ = true;
    Wake();
  }
  bool TakePull() { return std::exchange(pulled_, false); }

  // Waits until `ready()`, which is asked again after each Wake(). Gives false if it is cancelled.
  Task<bool> Until(std::function<bool()> ready) {
    while (!cancelled() && !ready()) co_await woken_.Wait();
    co_return !cancelled();
  }
  void Wake() { woken_.Notify(); }

 private:
  std::shared_ptr<Peer> peer_;
  Json request_;
  std::string body_;
  bool is_redacted_;
  std::stop_source stop_;
  bool pulled_ = false;
  AsyncEvent woken_;
};

using CallPtr = std::shared_ptr<Call>;

}  // namespace millrace
