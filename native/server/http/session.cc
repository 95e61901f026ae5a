// How requests come and go. operations.cc has what each does.

#include "native/server/http/session.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/protocol/client_protocol.h"

namespace millrace {
namespace {

void SendWhole(Peer& peer, const Json& message) {
  peer.Send("", std::make_shared<const std::string>(message.Write()), /*binary=*/false);
}

}  // namespace

Session::Session(Services& services, std::shared_ptr<Peer> peer, Access access)
    : services_(services),
      peer_(std::move(peer)),
      access_(access),
      tasks_(services.context().front().executor()) {}

Task<> Session::Run(std::stop_token stop) {
  co_await peer_->Accept();
  tasks_.Start(Attend(stop));
  while (const std::optional<std::string_view> message = co_await peer_->Read()) {
    if (!stop.stop_requested()) Take(*message);
    while (CountOpen(/*lasting=*/false) >= kMaxCallsInFlight) co_await changed_.Wait();
  }
  ending_ = true;
  changed_.Notify();
  for (const auto& [id, open] : open_) open.call->Cancel();
  Must(co_await tasks_.Join());
}

// Says hello, shows that the server is alive, and says goodbye.
Task<> Session::Attend(std::stop_token stop) {
  const double beat_ms = std::ceil(services_.context().config().silence_ms / kBeatsPerSilence);
  Json hello = services_.catalog().Describe();
  hello.Add("protocol", kProtocolVersion);
  hello.Add("version", MILLRACE_VERSION);
  hello.Add("beatMs", beat_ms);
  hello.Add("mayWrite", access_ == Access::kWrite);
  SendWhole(*peer_, hello);

  const std::stop_callback wake(stop, [this] { changed_.Notify(); });
  for (double due = SteadyClockMs() + beat_ms; !ending_ && !stop.stop_requested();) {
    co_await changed_.Wait(due - SteadyClockMs());
    if (SteadyClockMs() < due) continue;
    SendWhole(*peer_, Json::Object({{"beat", true}}));
    due = SteadyClockMs() + beat_ms;
  }
  while (!ending_ && CountOpen(/*lasting=*/false) > 0) co_await changed_.Wait();
  peer_->Close(Peer::Closure::kGoingAway, "the server is stopping");
}

void Session::Take(std::string_view message) {
  // A request may be spread over lines only if it has no body.
  absl::StatusOr<Json> request = Json::Parse(message.substr(0, message.find('\n')));
  const size_t line_end = message.find('\n');
  const bool has_more = line_end != std::string_view::npos;
  const std::string_view body = has_more && request.ok() ? message.substr(line_end + 1) : "";
  if (has_more && !request.ok()) request = Json::Parse(message);

  const Json id = request.ok() && (*request)["id"].is_number() ? (*request)["id"] : Json();
  const absl::Status refusal = Catching([&] { Begin(Must(std::move(request)), body); });
  // An error under the id of an open request would end that one.
  if (!refusal.ok()) {
    SendWhole(*peer_, Json::Object({{"id", open_.contains(id.count()) ? Json() : id},
                                    {"error", FailureToJson(refusal)}}));
  }
}

void Session::Begin(Json request, std::string_view body) {
  const std::string op = request["op"].text();
  if (op == "cancel" || op == "pull") {
    const auto found = open_.find(request["of"].count());
    if (found != open_.end())
      op == "cancel" ? found->second.call->Cancel() : found->second.call->Pull();
    return;
  }
  const Operation& operation = FindOperation(op);
  const uint64_t id = request["id"].count();
  if (id == 0 || open_.contains(id))
    throw Failure(BadOption("a request needs an 'id': a whole number from 1 that no open one has"));
  if (operation.writes || !request["cursor"].is_null()) Must(CheckMayWrite(access_));
  if (operation.writes) services_.context().RequireNoCluster("commands or pushes");
  const bool lasts = operation.lasts || (op == "command" && request["name"].text() == "load");
  if (lasts && CountOpen(/*lasting=*/true) >= kMaxSubscriptions)
    throw Failure(
        LimitExceeded("this client has the limit of ", kMaxSubscriptions, " subscriptions"));

  const auto call = std::make_shared<Call>(peer_, std::move(request), std::string(body),
                                           access_ == Access::kRead);
  open_[id] = {call, lasts};
  tasks_.Start(Serve(operation, call));
}

Task<> Session::Serve(const Operation& operation, CallPtr call) {
  const absl::Status outcome = co_await Settled((this->*operation.serve)(call));
  if (!outcome.ok()) {
    call->Send(MakePush("error", FailureToJson(outcome).Write()));
  } else if (operation.lasts) {
    call->Send(MakePush("result", "null"));
  }
  open_.erase(call->id());
  changed_.Notify();
}

size_t Session::CountOpen(bool lasting) const {
  return std::ranges::count_if(open_, [&](const auto& entry) {
    // One that is cancelled is only finishing, as an ordinary request is.
    return (entry.second.lasts && !entry.second.call->cancelled()) == lasting;
  });
}

}  // namespace millrace
