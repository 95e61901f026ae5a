// The calls that concern connections: to a feed, and to a server.

#include <algorithm>
#include <utility>

#include "core/protocol/target.h"
#include "core/runtime/rpc.h"
#include "core/storage/packed_rows.h"

namespace millrace {

// {target, stream}
Rpc::Reply Rpc::CheckConnectTarget(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["stream"]));
  return CheckTarget(request["target"], (*stream)->shard->spec().decode.format->binary);
}

// {id, event, now} gives {state, attempt, waitMs}. The events are "create" with
// {retryFirstAttempt}, "attempt", "opened", "close", and "ended" with {reconnect,
// random} and either {ending} or {httpStatus}.
Rpc::Reply Rpc::Supervise(const Json& request) {
  using Policy = ReconnectPolicy;
  const std::string& event = request["event"].text();
  if (event == "create")
    policies_.emplace(request["id"].count(), Policy(request["retryFirstAttempt"].is_true()));
  MR_ASSIGN_OR_RETURN(Policy* const policy, Find(policies_, request["id"]));
  std::optional<double> wait_ms;
  if (event == "attempt") policy->BeginAttempt();
  if (event == "opened") policy->Opened(request["now"].number());
  if (event == "close") policy->Close();
  if (event == "ended") {
    auto ending = static_cast<Policy::Ending>(
        std::ranges::find(Policy::kEndingNames, request["ending"].text()) -
        Policy::kEndingNames.begin());
    if (request["httpStatus"].is_number())
      ending = Policy::EndingOfHttpStatus(static_cast<int>(request["httpStatus"].count()));
    const std::optional<bool> reconnect = request["reconnect"].is_bool()
                                              ? std::optional(request["reconnect"].is_true())
                                              : std::nullopt;
    wait_ms = policy->Ended(ending, reconnect, request["now"].number(), request["random"].number());
  }
  return Json::Object({{"state", Policy::kStateNames[static_cast<size_t>(policy->state())]},
                       {"attempt", policy->attempt()},
                       {"waitMs", wait_ms.value_or(kMissing)}});
}

// {id, address, token} gives the checked target.
Rpc::Reply Rpc::CreateConversation(const Json& request) {
  MR_ASSIGN_OR_RETURN(const Json target,
                      ClientProtocol::TargetFor(request["address"].text(), request["token"]));
  MR_ASSIGN_OR_RETURN(Json checked, CheckTarget(target, /*binary=*/false));
  conversations_.try_emplace(request["id"].count());
  return checked;
}

// {id}, and one of:
//
//   ask: request, with its body as payload    gives {id}
//   receive, with a message's head as payload gives {kind, id, value}
//   withdraw: id, pull: id, disconnected
//
// Each outputs the messages to send, and gives their {sizes}. {rows: id} outputs those instead.
Rpc::Reply Rpc::Converse(const Json& request) {
  MR_ASSIGN_OR_RETURN(ClientProtocol* const conversation, Find(conversations_, request["id"]));
  Json reply = Json::Object();
  if (request["rows"].is_number()) {
    MR_ASSIGN_OR_RETURN(output_, conversation->Rows(request["rows"].count()));
    return reply;
  }
  if (request["ask"].is_object()) {
    MR_ASSIGN_OR_RETURN(const uint64_t id, conversation->Ask(request["ask"], payload_.view()));
    reply.Add("id", id);
  }
  if (request["receive"].is_true()) {
    MR_ASSIGN_OR_RETURN(ClientProtocol::Event news, conversation->Receive(payload_.view()));
    reply.Add("kind", ClientProtocol::Event::kKindNames[static_cast<size_t>(news.kind)]);
    reply.Add("id", news.id);
    reply.Add("value", std::move(news.value));
  }
  conversation->Withdraw(request["withdraw"].count());
  conversation->Pull(request["pull"].count());
  if (request["disconnected"].is_true()) conversation->Disconnected();
  reply.Add("sizes", OutputMessages(conversation->TakeOutgoing()));
  return reply;
}

// {columns}, with packed rows as payload, gives them as a result.
Rpc::Reply Rpc::UnpackResult(const Json& request) {
  Result result;
  MR_ASSIGN_OR_RETURN(result.schema, Schema::FromJson(request["columns"]));
  MR_ASSIGN_OR_RETURN(result.frame, UnpackRows(payload_.view(), result.schema.types()));
  return Deliver(request, result);
}

}  // namespace millrace
