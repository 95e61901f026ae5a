// Dispatch, and the calls that concern no stream.

#include "core/runtime/rpc.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"

namespace millrace {

char* Rpc::Reserve(uint32_t id, size_t count) {
  if (id == kPayload) return payload_.Reserve(reserved_payload_ = count);
  const auto source = sources_.find(id);
  return source == sources_.end() ? nullptr : source->second.framer.Reserve(count);
}

std::string Rpc::Call(std::string_view request) {
  payload_.Commit(std::exchange(reserved_payload_, 0));
  output_ = std::string();
  Reply reply = Json::Parse(request);
  if (reply.ok()) reply = Dispatch(*reply);
  payload_.RemovePrefix(payload_.size());
  Json answer = Json::Object();
  answer.Add(reply.ok() ? "ok" : "error",
             reply.ok() ? *std::move(reply) : FailureToJson(reply.status()));
  return answer.Write();
}

Rpc::Reply Rpc::Dispatch(const Json& request) {
  struct Operation {
    std::string_view name;
    Reply (Rpc::*handler)(const Json&);
  };
  static constexpr Operation kOperations[] = {
      {"configure", &Rpc::Configure},
      {"drop", &Rpc::Drop},
      {"memory", &Rpc::ShareMemory},
      {"stream.create", &Rpc::CreateStream},
      {"stream.decode", &Rpc::DecodePieces},
      {"stream.report", &Rpc::ReportStream},
      {"stream.direct", &Rpc::DirectStream},
      {"stream.coordinate", &Rpc::Coordinate},
      {"stream.statistics", &Rpc::ReadStatistics},
      {"inlet.open", &Rpc::OpenInlet},
      {"inlet.feed", &Rpc::FeedInlet},
      {"snapshot", &Rpc::TakeSnapshot},
      {"query.check", &Rpc::CheckQuery},
      {"query.start", &Rpc::StartQuery},
      {"query.step", &Rpc::StepQuery},
      {"query.finish", &Rpc::FinishQuery},
      {"window.create", &Rpc::CreateWindow},
      {"window.drop", &Rpc::DropWindow},
      {"window.hold", &Rpc::HoldWindow},
      {"window.release", &Rpc::ReleaseWindow},
      {"window.read", &Rpc::ReadWindow},
      {"window.finish", &Rpc::FinishWindow},
  };
  const Operation* operation =
      std::ranges::find(kOperations, request["op"].text(), &Operation::name);
  if (operation == std::end(kOperations))
    return Unsupported("the core has no call ", request["op"].Write());
  return (this->*operation->handler)(request);
}

// {worker, workers, memoryBytes}
Rpc::Reply Rpc::Configure(const Json& request) {
  workers_ = std::max<uint32_t>(1, request["workers"].count());
  worker_ = static_cast<uint32_t>(request["worker"].count());
  const Json& memory = request["memoryBytes"];
  budget_ = MemoryBudget(memory.is_number() ? memory.count() : kDefaultMemoryBytes, workers_);
  return Json();
}

// {id} of any object, which need not exist.
Rpc::Reply Rpc::Drop(const Json& request) {
  [&](auto&... objects) { (objects.erase(request["id"].count()), ...); }(streams_, sources_,
                                                                         snapshots_, queries_);
  return Json();
}

}  // namespace millrace
