#include "core/flow/machine.h"

#include "core/flow/provider.h"
#include "core/flow/region.h"
#include "core/flow/run.h"
#include "core/flow/scope.h"

namespace millrace::flow {
namespace {

using Reply = absl::StatusOr<Json>;

template <typename Subject>
Subject* Find(const MachineState& machine, const Json& id) {
  return static_cast<Subject*>(machine.Find(static_cast<Id>(id.count())).get());
}

Reply Done(const absl::Status& status) { return status.ok() ? Reply(Json()) : status; }

// "host" with {options} gives {id}, and the limits that a driver must apply.
Reply CreateHost(MachineState& machine, const Json& request) {
  MR_ASSIGN_OR_RETURN(const Scope* root, Scope::CreateRoot(machine, request["options"]));
  const Limits& limits = root->host_state().limits;
  return Json::Object({{"id", root->id()},
                       {"queue", limits.queue},
                       {"graceMs", limits.grace_ms},
                       {"chunkBytes", limits.chunk_bytes},
                       {"streamBytes", limits.stream_bytes},
                       {"timeSliceMs", kTimeSliceMs},
                       {"cleanupErrors", kMaxCleanupErrors}});
}

// These put something on the stack of {scope}, and give its id: "defer", "queue" with {options},
// "hub", "provide" with {name, provider}, and "require" with {name}. "mayAcquire" only checks.
// {inEvery} says that the caller is the body of an every() on that scope.
Reply Acquire(MachineState& machine, Scope& scope, std::string_view what, const Json& request) {
  MR_RETURN_IF_ERROR(what == "require" ? scope.CheckMayNest() : scope.CheckOpen());
  if (request["inEvery"].is_true())
    return Unsupported(
        "the body of every() cannot acquire on the scope that runs it, whose stack would grow "
        "without bound; use the scope that the body is given");
  if (what == "mayAcquire") return Json();
  if (what == "provide" || what == "require") {
    const std::string& name = request["name"].text();
    if (name.empty()) return BadOption(what, "() needs a name, as a string");
    Directory& directory = scope.host_state().directory;
    if (what == "require") return directory.Require(machine, scope, name);
    auto* provider = Find<Provider>(machine, request["provider"]);
    if (provider == nullptr || provider->gone()) return Closed("this queue or hub is closed");
    MR_ASSIGN_OR_RETURN(const Id id, directory.Provide(machine, scope, name, *provider));
    return id;
  }
  Owned* owned = nullptr;
  if (what == "queue") {
    MR_ASSIGN_OR_RETURN(
        owned, Provider::CreateQueue(machine, request["options"], scope.host_state().limits));
  } else {
    owned = what == "hub" ? static_cast<Owned*>(Provider::CreateHub(machine))
                          : machine.Adopt<Deferred>().get();
  }
  owned->Join(scope);
  return owned->id();
}

// Of {scope}: "scope" with {options} and "launch" with {steps} give an id; "grant" and "revoke"
// take {name}; "trace" gives {events, dropped}; and "pool" takes {queued, running} as changes, with
// any {event}.
Reply AskScope(MachineState& machine, Scope& scope, std::string_view what, const Json& request) {
  std::optional<Trace>& trace = scope.host_state().trace;
  if (what == "scope") {
    MR_ASSIGN_OR_RETURN(const Scope* child, scope.CreateChild(request["options"]));
    return child->id();
  }
  if (what == "launch") {
    MR_ASSIGN_OR_RETURN(const Run* run, Run::Launch(machine, scope, request["steps"]));
    return run->id();
  }
  if (what == "grant") return Done(scope.CheckGrant(request["name"].text()));
  if (what == "revoke") return Done(scope.Revoke(request["name"]));
  if (what == "trace") return trace ? trace->ToJson() : Trace().ToJson();
  if (what != "pool") return Acquire(machine, scope, what, request);
  if (!trace) return Json();
  trace->pool.queued += static_cast<int64_t>(request["queued"].number());
  trace->pool.running += static_cast<int64_t>(request["running"].number());
  if (request["event"].is_object()) trace->Add(request["event"]);
  return Json();
}

// "check" with {step} refuses what "launch" would refuse of that step, under the limits of any
// {scope}.
Reply CheckStep(const MachineState& machine, const Json& request) {
  const auto* scope = Find<Scope>(machine, request["scope"]);
  MR_ASSIGN_OR_RETURN(
      const Step step,
      Step::Parse(request["step"], scope != nullptr ? scope->host_state().limits : Limits()));
  const auto* provider = Find<Provider>(machine, step.provider);
  if (provider != nullptr) MR_RETURN_IF_ERROR(provider->CheckReader(step));
  return Json();
}

// "delay" gives the duration {name} of {options} in milliseconds.
Reply CheckDelay(const Json& request) {
  Options options(request["options"], "this call");
  const std::optional<double> ms = ReadDelay(options, request["name"].text());
  if (!ms) options.Refuse(request["name"].text(), "a duration");
  MR_RETURN_IF_ERROR(options.Finish());
  return ms.value_or(0);
}

// Of {flow}: "status"; and for the callback at {step, job}, "callScope" gives an id or null,
// "callPath" gives its path in the trace, and "repeats" says whether {key} does.
Reply AskFlow(const Run& run, std::string_view what, const Json& request) {
  Region* const region = run.RegionAt(request["step"].count());
  if (what == "status" || region == nullptr) return run.Status();
  const auto job = static_cast<uint32_t>(request["job"].count());
  if (what == "repeats") return region->Repeats(request["key"].text());
  if (what == "callPath") return region->PathOf(job);
  const Scope* scope = region->ScopeOf(job);
  return scope != nullptr ? Json(scope->id()) : Json();
}

}  // namespace

// A request is {ask, ...}. Beside those above, "error" fails with error(), "providerStatus" takes
// {provider}, and "census" gives the {subjects, slots} in use.
Reply Machine::Ask(const Json& request) {
  const std::string& what = request["ask"].text();
  if (what == "error") return Done(error());
  if (what == "host") return CreateHost(machine_, request);
  if (what == "check") return CheckStep(machine_, request);
  if (what == "delay") return CheckDelay(request);
  if (what == "census")
    return Json::Object({{"subjects", machine_.live_subjects()}, {"slots", machine_.live_slots()}});
  if (what == "providerStatus") return Find<Provider>(machine_, request["provider"])->Status();
  if (const Run* run = Find<Run>(machine_, request["flow"])) return AskFlow(*run, what, request);
  if (auto* scope = Find<Scope>(machine_, request["scope"]))
    return AskScope(machine_, *scope, what, request);
  return Closed("this scope is closed");
}

}  // namespace millrace::flow
