// Dispatch, and the calls that concern no stream.

#include "core/runtime/rpc.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/base/hash.h"
#include "core/base/options.h"
#include "core/formats/common/inference/inference.h"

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
      {"infer", &Rpc::InferColumns},
      {"target", &Rpc::CheckConnectTarget},
      {"supervise", &Rpc::Supervise},
      {"sketch", &Rpc::UseSketch},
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
      {"arrow", &Rpc::ConvertToArrow},
      {"encoder.create", &Rpc::CreateEncoder},
      {"encoder", &Rpc::UseEncoder},
      {"emitter.create", &Rpc::CreateEmitter},
      {"emitter", &Rpc::UseEmitter},
      {"reader.create", &Rpc::CreateReader},
      {"reader", &Rpc::UseReader},
      {"flow", &Rpc::AskFlows},
      {"conversation.create", &Rpc::CreateConversation},
      {"conversation", &Rpc::Converse},
      {"unpack", &Rpc::UnpackResult},
  };
  const Operation* operation =
      std::ranges::find(kOperations, request["op"].text(), &Operation::name);
  if (operation == std::end(kOperations))
    return Unsupported("the core has no call ", request["op"].Write());
  return (this->*operation->handler)(request);
}

// {worker, workers, memoryBytes} gives the limits that a host must apply.
Rpc::Reply Rpc::Configure(const Json& request) {
  workers_ = std::max<uint32_t>(1, request["workers"].count());
  worker_ = static_cast<uint32_t>(request["worker"].count());
  const Json& memory = request["memoryBytes"];
  budget_ = MemoryBudget(memory.is_number() ? memory.count() : kDefaultMemoryBytes, workers_);
  return Json::Object({{"decodeBytes", kDecodeBytes},
                       {"decodeDelayMs", kDecodeDelayMs},
                       {"pauseBytes", kPauseBacklogBytes},
                       {"resumeBytes", kResumeBacklogBytes},
                       {"maxBacklogBytes", kMaxBacklogBytes},
                       {"maxQueryBytes", kMaxQueryBytes},
                       {"inferenceBytes", kMaxRecordBytes},
                       {"maxErrors", kMaxSamples},
                       {"lingerMs", kEmitterLingerMs},
                       {"maxFrameBytes", kMaxFrameBytes},
                       {"maxBatchBytes", kMaxSentBatchBytes},
                       {"timeSliceMs", kTimeSliceMs},
                       {"maxPushBytes", kMaxPushBytes}});
}

// {id} of any object, which need not exist.
Rpc::Reply Rpc::Drop(const Json& request) {
  [&](auto&... objects) {
    (objects.erase(request["id"].count()), ...);
  }(streams_, sources_, snapshots_, queries_, policies_, sketches_, encoders_, emitters_, readers_,
    conversations_);
  return Json();
}

// {options}, with the sample as payload, gives a stream's options.
Rpc::Reply Rpc::InferColumns(const Json& request) {
  Options options(request["options"], "inferColumns");
  const FormatOptions given = FormatOptions::Read(options);
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(Inference inference,
                      Infer(payload_.view().substr(0, kInferenceBytes), given));
  if (inference.records == 0 && payload_.size() > kInferenceBytes) {
    MR_ASSIGN_OR_RETURN(inference, Infer(payload_.view(), given));
  }
  return inference.ToStreamOptions();
}

// {id, add: values, merge: id, load, save} gives the estimate. The sketch is made
// if need be. `load` merges in the payload, and `save` fills the output.
Rpc::Reply Rpc::UseSketch(const Json& request) {
  DistinctSketch loaded;
  if (request["load"].is_true()) {
    MR_ASSIGN_OR_RETURN(loaded, DistinctSketch::FromBytes(payload_.view()));
  }
  DistinctSketch& sketch = sketches_[request["id"].count()];
  sketch.Merge(loaded);
  for (const Json& value : request["add"].items()) {
    if (!value.is_null())
      sketch.Add(value.is_string() ? HashText(value.text()) : HashNumber(value.number()));
  }
  if (request["merge"].is_number()) sketch.Merge(sketches_[request["merge"].count()]);
  if (request["save"].is_true()) output_ = sketch.ToBytes();
  return sketch.Estimate();
}

}  // namespace millrace
