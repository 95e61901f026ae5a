#include "core/flow/run.h"

#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/flow/barriers.h"
#include "core/flow/errors.h"
#include "core/flow/provider.h"
#include "core/flow/region.h"

namespace millrace::flow {
namespace {

// Indexed by Reason.
constexpr std::string_view kReasonNames[] = {"ended",  "failed",  "undecided",
                                             "closed", "aborted", "timeout"};

bool OwesAValue(Step::Kind terminal) {
  using enum Step::Kind;
  return terminal != kForEach && terminal != kEvery && terminal != kSubscribe;
}

absl::Status CheckSources(const MachineState& machine, const Plan& plan) {
  absl::flat_hash_set<Id> queues;
  for (const Step& step : plan) {
    if (!step.is_source()) continue;
    if (const auto* provider = static_cast<const Provider*>(machine.Find(step.provider).get())) {
      MR_RETURN_IF_ERROR(provider->CheckReader(step));
      if (provider->is_taken() ||
          (provider->is_exclusive() && !queues.insert(step.provider).second))
        return Claimed("a queue has one reader at a time; to fan out, use a hub");
    } else if (step.kind < Step::Kind::kQueue) {
      const auto* home = static_cast<const Scope*>(machine.Find(step.scope).get());
      if (home == nullptr || home->closing())
        return Closed("the scope of this flow's source is closed");
    }
  }
  return absl::OkStatus();
}

}  // namespace

// The bottom of the flow, where demand comes from.
class Run::Sink final : public Node {
 public:
  Sink(Run& run, uint32_t place, Step::Kind kind, bool has_callback)
      : Node(run, place), kind_(kind), has_callback_(has_callback) {}

  bool started() const { return started_; }

  void Request() override {
    started_ = true;
    if (!closed_ && demand_++ == 0) inputs_.front()->Request();
  }

 private:
  void Receive(size_t /*input*/, Item&& item) override {
    using enum Step::Kind;
    if (kind_ == kCollect && run_.counts.published == run_.limits().output_items)
      return run_.Conclude(Failure(PastLimit(
          "collect() has more items than limits.outputItems, of ", run_.limits().output_items)));
    if (!has_callback_) run_.Publish(item);
    if (kind_ != kCount) Post(Op::kPublish, std::move(item.value));
    if (kind_ == kFirst || has_callback_) return run_.Conclude({});
    if (kind_ != kSubscribe || --demand_ > 0) inputs_.front()->Request();
  }

  void Finish(size_t /*input*/, Ending&& ending) override { run_.Conclude(std::move(ending)); }

  Step::Kind kind_;
  bool has_callback_;
  bool started_ = false;
  uint64_t demand_ = 0;
};

absl::StatusOr<Run*> Run::Launch(MachineState& machine, Scope& scope, const Json& steps) {
  MR_ASSIGN_OR_RETURN(Plan plan, ParsePlan(steps, scope.host_state().limits));
  MR_RETURN_IF_ERROR(scope.CheckMayNest());
  MR_RETURN_IF_ERROR(CheckSources(machine, plan));
  Run* run = machine.Adopt<Run>(scope, std::move(plan)).get();
  run->Build();
  run->Join(scope);
  for (const Step& step : run->plan_) {
    auto* home = step.kind < Step::Kind::kQueue
                     ? static_cast<Scope*>(machine.Find(step.scope).get())
                     : nullptr;
    if (home != nullptr && !scope.IsWithin(*home)) run->Join(*home);
  }
  run->TraceFlow("stream-open");
  if (run->plan_.back().kind != Step::Kind::kSubscribe) run->sink_->Request();
  return run;
}

Run::Run(MachineState& machine, Scope& scope, Plan plan)
    : Owned(machine),
      scope_(scope),
      limits_(scope.host_state().limits),
      plan_(std::move(plan)),
      path_(scope.PathTo("flow")) {}

Run::~Run() = default;

void Run::Build() {
  std::vector<Node*> open;  // Those that feed nothing yet.
  while (by_step_.size() < plan_.size()) {
    const auto place = static_cast<uint32_t>(by_step_.size());
    const Step& step = plan_[place];
    renumbers_ |= !step.is_source() && !step.is_in_region() && !step.is_terminal();
    if (step.is_source()) {
      std::unique_ptr<Source> source = Source::Create(*this, place, step);
      sources_.push_back(source.get());
      by_step_.push_back(&Add(std::move(source), open, 0));
    } else if (step.has_callback()) {
      AddRegion(place, open);
      if (step.kind == Step::Kind::kChunkBy) Add(CreateBarrier(*this, place, step), open, 1);
    } else if (step.is_terminal()) {
      break;
    } else {
      by_step_.push_back(&Add(CreateBarrier(*this, place, step), open,
                              step.kind == Step::Kind::kMerge ? step.count : 1));
    }
  }
  auto sink = std::make_unique<Sink>(*this, plan_.size() - 1, plan_.back().kind,
                                     plan_.back().has_callback());
  sink_ = sink.get();
  by_step_.resize(plan_.size(), &Add(std::move(sink), open, 1));
}

void Run::AddRegion(uint32_t place, std::vector<Node*>& open) {
  const std::span<const Step> rest = std::span(plan_).subspan(place);
  size_t count = std::ranges::find_if_not(rest, &Step::is_in_region) - rest.begin();
  const bool lanes = plan_[place - 1].lanes && !tracing() &&
                     std::ranges::none_of(rest.first(count), &Step::concurrent);
  const bool consumes = rest[count].kind == Step::Kind::kReduce ||
                        (rest[count].kind == Step::Kind::kForEach && !rest[count].concurrent);
  const size_t lane_steps = lanes ? count + consumes : 0;
  count = std::max<size_t>(1, lanes ? lane_steps : count);

  auto region = std::make_unique<Region>(*this, place, rest.first(count), regions_.size());
  regions_.push_back(region.get());
  if (lane_steps > 0) sources_.back()->OpenLanesTo(*region);
  by_step_.resize(place + count, &Add(std::move(region), open, 1));
}

Node& Run::Add(std::unique_ptr<Node> node, std::vector<Node*>& open, size_t inputs) {
  // A chain's nodes are made one after another, so no run of direct calls is longer than this.
  constexpr size_t kNodesPerRelay = 128;
  if (inputs > 0 && ++nodes_since_relay_ > kNodesPerRelay &&
      nodes_.back().get() != sources_.back()) {
    nodes_since_relay_ = 0;
    Add(CreateRelay(*this), open, 1);
  }
  for (Node* input : std::span(open).last(inputs)) node->Attach(*input);
  open.resize(open.size() - inputs);
  open.push_back(node.get());
  return *nodes_.emplace_back(std::move(node));
}

Region* Run::RegionAt(uint32_t step) const {
  const auto found = std::ranges::find_if(regions_, [&](const Node* region) {
    return step < by_step_.size() && region == by_step_[step];
  });
  return found == regions_.end() ? nullptr : *found;
}

Slot Run::On(const Event& event) {
  if (settled()) return 0;
  if (event.step < by_step_.size()) return by_step_[event.step]->On(event);
  if (event.what == EventKind::kDemand) sink_->Request();
  if (event.what == EventKind::kStop) {
    Cancel({});
    Undo();
  }
  if (TakeTimer(event)) {
    NoteCleanupError(machine_.NewError(GraceExceeded(limits_.grace_ms)));
    Abandon();
  }
  return 0;
}

Cause Run::cause() const {
  return ending_ && ending_->reason > Reason::kClosed ? Cause{ending_->reason, ending_->error}
                                                      : Cause{};
}

void Run::Conclude(Ending ending) {
  if (ending_) return;
  ending_ = std::move(ending);
  busy_closing_ = true;
  sink_->Close();
  busy_closing_ = false;
  if (!awaits_its_turn_) Undo();
}

void Run::Cancel(const Cause& cause) {
  if (ending_) return;
  awaits_its_turn_ = true;
  Post(Op::kCancel, cause.error);
  const bool unpaid = !cause.error && OwesAValue(plan_.back().kind);
  Conclude({cause.reason,
            unpaid ? machine_.NewError(Cancelled("the flow was closed before it had its result"))
                   : cause.error});
}

void Run::Undo() {
  if (std::exchange(undoing_, true)) return;
  awaits_its_turn_ = false;
  for (Source* source : std::views::reverse(sources_)) source->Release();
  SettleIfClean();
  if (!settled()) SetTimer(limits_.grace_ms);
}

void Run::Abandon() {
  Undo();
  if (settled()) return;
  busy_closing_ = true;
  for (Region* region : regions_) region->Abandon();
  busy_closing_ = false;
  sources_closed_ = sources_.size();
  SettleIfClean();
}

void Run::NoteSourceClosed() {
  ++sources_closed_;
  SettleIfDone();
}

void Run::SettleIfClean() {
  if (settled() || !undoing_ || busy_closing_ || counts.running > 0 ||
      sources_closed_ < sources_.size())
    return;
  TraceFlow("stream-close",
            Json::Object({{"reason", kReasonNames[static_cast<size_t>(ending_->reason)]}}));
  Settle(ending_->error, ending_->reason);
}

void Run::NoteQueued(int64_t change) {
  counts.most_queued = std::max(counts.most_queued, counts.queued += change);
  if (tracing()) scope_.host_state().trace->scheduler.queued += change;
}

void Run::TracePublication(const Item& item) {
  TraceFlow("stream-publish",
            Json::Object({{"index", item.index}, {"outputIndex", counts.published}}));
}

void Run::TraceFlow(std::string_view type, Json event) {
  if (!tracing()) return;
  event.Add("type", type);
  event.Add("path", path_);
  scope_.host_state().trace->Add(std::move(event));
}

Json Run::Status() const {
  std::string_view state = sink_->started() ? "active" : "created";
  uint64_t dropped = counts.dropped;
  for (const Source* source : sources_) {
    dropped += source->dropped();
    if (source->paused()) state = "paused";
  }
  size_t buffered = 0;
  for (const auto& node : nodes_) buffered += node->buffered();
  return Json::Object(
      {{"state", ending_ ? "closed" : state},
       {"reason", ending_ ? Json(kReasonNames[static_cast<size_t>(ending_->reason)]) : Json()},
       {"pulled", counts.pulled},
       {"pending", counts.pending},
       {"published", counts.published},
       {"dropped", dropped},
       {"discarded", counts.discarded},
       {"buffered", buffered},
       {"closeCount", sources_closed_},
       {"segments", std::ranges::count_if(regions_, &Region::is_segment)},
       {"queued", counts.queued},
       {"running", counts.running},
       {"maxQueued", counts.most_queued},
       {"maxRunning", counts.most_running}});
}

}  // namespace millrace::flow
