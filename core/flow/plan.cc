#include "core/flow/plan.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/flow/errors.h"

namespace millrace::flow {
namespace {

// Indexed by Step::Kind.
constexpr std::string_view kStepNames[] = {
    "pull",     "push",    "timer",     "queue",    "hub",     "map",   "filter",   "recover",
    "take",     "drop",    "chunk",     "window",   "chunkBy", "merge", "timeout",  "debounce",
    "throttle", "latest",  "switchMap", "validate", "dedup",   "recut", "find",     "all",
    "reduce",   "forEach", "every",     "collect",  "count",   "first", "subscribe"};
static_assert(std::size(kStepNames) == static_cast<size_t>(Step::Kind::kSubscribe) + 1);

uint64_t RequireCount(Options& options, std::string_view name, uint64_t least) {
  const std::optional<uint64_t> count = options.Count(name, least);
  if (!count) options.Refuse(name, absl::StrCat("a whole number, ", least, " or more"));
  return count.value_or(least);
}

double RequireDelay(Options& options) {
  const std::optional<double> ms = ReadDelay(options, "ms");
  if (!ms) options.Refuse("ms", "a duration");
  return ms.value_or(1);
}

absl::Status ReadStepOptions(Options& options, const Limits& limits, Step& step) {
  using enum Step::Kind;
  switch (step.kind) {
    case kPush:
    case kHub: {
      MR_ASSIGN_OR_RETURN(step.buffer, BufferSpec::Read(options, limits, /*can_wait=*/false));
      break;
    }
    case kTimer:
      step.ms = RequireDelay(options);
      step.count = options.Count("count").value_or(UINT64_MAX);
      step.endless = step.count == UINT64_MAX;
      break;
    case kQueue: step.count = options.Count("replay").value_or(0); break;
    case kMap:
    case kFilter:
    case kRecover:
    case kForEach: step.concurrent = options.Flag("concurrent").value_or(false); break;
    case kTake:
    case kDrop: step.count = RequireCount(options, "n", 0); break;
    case kChunk: step.count = RequireCount(options, "n", 1); break;
    case kWindow:
      step.count = RequireCount(options, "size", 1);
      step.stride = options.Count("step", 1).value_or(1);
      break;
    case kMerge: step.count = RequireCount(options, "inputs", 1); break;
    case kThrottle: step.trailing = options.Flag("trailing").value_or(false); [[fallthrough]];
    case kTimeout:
    case kDebounce: step.ms = RequireDelay(options); break;
    case kDedup:
      step.count =
          options.Count("dedup").value_or(std::min<uint64_t>(kDefaultDedupKeys, limits.queue));
      if (step.count > limits.queue)
        return PastLimit("'dedup' passes limits.queue, of ", limits.queue);
      break;
    default: break;
  }
  return options.Finish();
}

// What is known of a flow that some steps have made.
struct Shape {
  bool endless = false;
  int merge_depth = 0;
};

absl::Status CheckShape(const Plan& plan) {
  std::vector<Shape> shapes;
  for (const Step& step : plan) {
    const size_t inputs = step.kind == Step::Kind::kMerge ? step.count : !step.is_source();
    if (inputs > shapes.size() || step.is_terminal() != (&step == &plan.back()))
      return BadOption("a flow's steps do not fit together");
    Shape shape = {.endless = step.endless};
    for (size_t i = 0; i < inputs; ++i, shapes.pop_back())
      shape = {shape.endless || shapes.back().endless,
               std::max(shape.merge_depth, shapes.back().merge_depth)};
    shape.endless &= step.kind != Step::Kind::kTake;
    shape.merge_depth += step.kind == Step::Kind::kMerge;
    if (shape.merge_depth > kMaxMergeDepth)
      return PastLimit("merges are nested deeper than the limit of ", kMaxMergeDepth);
    if (shape.endless && step.kind == Step::Kind::kCount)
      return Unsupported("count() needs a source that is known to end; bound it with take()");
    shapes.push_back(shape);
  }
  return shapes.size() == 1 ? absl::OkStatus() : BadOption("a flow's steps do not fit together");
}

}  // namespace

std::optional<double> ReadDelay(Options& options, std::string_view name) {
  const std::optional<double> ms = options.Duration(name);
  if (ms > kMaxFlowDurationMs) options.Refuse(name, "at most 2,147,483,647 ms");
  return ms;
}

absl::StatusOr<Limits> Limits::Parse(const Json& json) {
  Options options(json, "'limits'");
  Limits limits;
  limits.grace_ms = ReadDelay(options, "graceMs").value_or(limits.grace_ms);
  const auto read = [&](std::string_view name, uint64_t& limit, uint64_t most) {
    limit = options.Count(name, 1).value_or(limit);
    if (limit > most) options.Refuse(name, absl::StrCat("at most ", most));
  };
  read("outstanding", limits.outstanding, INT32_MAX);
  read("queue", limits.queue, INT32_MAX);
  read("outputItems", limits.output_items, INT32_MAX);
  read("pulls", limits.pulls, UINT64_MAX);
  read("chunkBytes", limits.chunk_bytes, kMaxChunkBytes);
  read("streamBytes", limits.stream_bytes, kMaxStreamBytes);
  MR_RETURN_IF_ERROR(options.Finish());
  return limits;
}

absl::StatusOr<BufferSpec> BufferSpec::Read(Options& options, const Limits& limits, bool can_wait) {
  constexpr std::string_view kPolicies[] = {"error", "dropNewest", "dropOldest", "block"};
  const BufferSpec spec = {
      options.Count("capacity", 1).value_or(std::min<uint64_t>(kDefaultBufferItems, limits.queue)),
      static_cast<Overflow>(options.Choice("overflow", kPolicies).value_or(0)),
      ReadDelay(options, "resumeAfter")};
  const bool blocks = spec.overflow == Overflow::kBlock;
  if (blocks && !can_wait)
    options.Refuse("overflow",
                   "'error', 'dropNewest' or 'dropOldest', since this source cannot wait");
  if (spec.resume_after && !blocks)
    options.Refuse("resumeAfter", "left out, unless 'overflow' is 'block'");
  MR_RETURN_IF_ERROR(options.Finish());
  if (spec.capacity > limits.queue)
    return PastLimit("a capacity of ", spec.capacity, " passes limits.queue, of ", limits.queue);
  return spec;
}

absl::StatusOr<Step> Step::Parse(const Json& json, const Limits& limits) {
  const auto* const name = std::ranges::find(kStepNames, json["kind"].text());
  if (name == std::end(kStepNames)) return Unsupported("a flow has no step ", json["kind"].Write());
  Step step = {.kind = static_cast<Kind>(name - kStepNames),
               .endless = json["endless"].is_true(),
               .lanes = json["lanes"].is_true(),
               .scope = static_cast<Id>(json["scope"].count()),
               .provider = static_cast<Id>(json["provider"].count())};
  Options options(json["options"],
                  absl::StrCat(json["name"].is_string() ? json["name"].text() : *name, "()"));
  MR_RETURN_IF_ERROR(ReadStepOptions(options, limits, step));
  return step;
}

absl::StatusOr<Plan> ParsePlan(const Json& steps, const Limits& limits) {
  Plan plan;
  absl::flat_hash_set<uint64_t> keys;
  uint64_t stages = 0;
  for (const Json& json : steps.items()) {
    MR_ASSIGN_OR_RETURN(const Step step, Step::Parse(json, limits));
    if (json["claimed"].is_true())
      return Claimed("a flow can be run only once; make another from its source");
    if (step.is_source() && !keys.insert(json["key"].count()).second)
      return Claimed("one source is in a merge twice; share it through a hub");
    stages += !step.is_source() && !step.is_terminal();
    if (std::max<uint64_t>(stages, keys.size()) > limits.outstanding)
      return PastLimit("a flow has more stages or sources than limits.outstanding, of ",
                       limits.outstanding);
    plan.push_back(step);
  }
  MR_RETURN_IF_ERROR(CheckShape(plan));
  return plan;
}

}  // namespace millrace::flow
