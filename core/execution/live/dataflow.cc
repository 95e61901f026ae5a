#include "core/execution/live/dataflow.h"

#include <utility>

#include "core/execution/join/hash_join.h"
#include "core/execution/physical_plan.h"

namespace millrace {
namespace {

// Its ordinals come after those of earlier scans, as the inputs of a union must.
class LiveScan final : public LiveOperator {
 public:
  LiveScan(const LogicalPlan& plan, LiveContext& context, uint64_t number)
      : LiveOperator(plan, context), first_ordinal_(number << kOrdinalBits) {}

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    Emit(WithLaterOrdinals(batch, first_ordinal_, ordinals_), rows);
  }

  void Advance(double /*watermark*/) override {
    for (const Batch& batch : context_.streams[plan_.As<LogicalScan>()->table].released)
      Add(0, batch, Mask::All(batch.size));
  }

 private:
  uint64_t first_ordinal_;
  std::vector<uint64_t> ordinals_;
};

// One that needs no state: a filter, a projection, a union, a sort that has nothing to do, or a
// join with constant rows.
class Stateless final : public LiveOperator {
 public:
  Stateless(const LogicalPlan& plan, LiveContext& context) : LiveOperator(plan, context) {
    if (const auto* all = plan.As<LogicalUnion>()) {
      for (const std::vector<uint32_t>& columns : all->columns)
        sides_.push_back(Pipeline::CreateSelection(columns));
    } else if (const auto* sort = plan.As<LogicalSort>()) {
      sides_.push_back(Pipeline::CreateSelection(sort->columns));
    } else if (plan.As<LogicalJoin>() != nullptr) {
      BuildConstantRows();
      sides_.push_back(CreateJoinProbe(*build_, context.evaluation));
    } else {
      sides_.push_back(Pipeline::CreateOperator(plan, context.evaluation));
    }
  }

  void Add(size_t side, const Batch& batch, const Mask& rows) override {
    Batch output = batch;
    Mask passed = rows;
    sides_[side]->Apply(output, passed);
    do {
      Emit(output, passed);
    } while (sides_[side]->Continue(output, passed));
  }

 private:
  void BuildConstantRows() {
    build_.emplace(plan_, context_.evaluation);
    Pipeline pipeline(plan_.inputs[1], context_.evaluation);
    RowsOfValues(*plan_.inputs[1].Find<LogicalValues>()).ForEachBatch([&](Batch batch) {
      Mask rows = Mask::All(batch.size);
      pipeline.Apply(batch, rows);
      if (!rows.Empty()) build_->Add(batch, rows);
    });
    ResultInfo info;
    context_.evaluation.fault.Update(build_->Finish(info).status());
  }

  std::optional<JoinBuild> build_;
  std::vector<Pipeline::OperatorPtr> sides_;
};

class Outlet final : public LiveOperator {
 public:
  Outlet(const LogicalPlan& plan, LiveContext& context, Dataflow::Output output)
      : LiveOperator(plan, context), output_(std::move(output)) {}

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override { output_(batch, rows); }

 private:
  Dataflow::Output output_;
};

}  // namespace

Dataflow::Dataflow(LiveContext& context, Output output) : context_(context) {
  for (const LogicalPlan& part : context.plan.parts) parts_.push_back(&Build(part));
  if (!context.makes_stream) return;
  operators_.push_back(std::make_unique<Outlet>(context.plan.parts[0], context, std::move(output)));
  parts_[0]->Attach(*operators_.back(), 0);
}

LiveOperatorPtr Dataflow::Create(const LogicalPlan& plan) {
  using enum Upkeep::Kind;
  if (plan.As<LogicalScan>() != nullptr)
    return std::make_unique<LiveScan>(plan, context_, scans_.size());
  switch (plan.upkeep != nullptr ? plan.upkeep->kind : kConstantJoin) {
    case kConstantJoin: return std::make_unique<Stateless>(plan, context_);
    case kLookupJoin: return CreateLookupJoin(plan, context_);
    case kAsOfJoin: return CreateAsOfJoin(plan, context_);
    case kIntervalJoin: return CreateIntervalJoin(plan, context_);
    case kLag: return CreateLag(plan, context_);
    case kSessions: return CreateSessionTotals(plan, context_);
    case kClosingWindows:
    case kTotals:
    case kListedWindows: return CreateWindowTotals(plan, context_);
    case kSlidingTotals: return CreateSlidingTotals(plan, context_);
    default: return CreateRowHolder(plan, context_);
  }
}

LiveOperator& Dataflow::Build(const LogicalPlan& plan) {
  LiveOperatorPtr made = Create(plan);
  if (const auto* scan = plan.As<LogicalScan>()) scans_.emplace_back(scan->table, made.get());
  if (plan.As<LogicalJoin>() == nullptr) {
    for (size_t side = 0; side < plan.inputs.size(); ++side)
      Build(plan.inputs[side]).Attach(*made, side);
  } else {
    if (plan.upkeep->kind >= Upkeep::Kind::kAsOfJoin) Build(plan.inputs[1]).Attach(*made, 1);
    Build(plan.inputs[0]).Attach(*made, 0);
  }
  return *operators_.emplace_back(std::move(made));
}

void Dataflow::Push(uint32_t table, const Batch& batch, const Mask& rows) {
  for (const auto& [own, scan] : scans_) {
    if (own == table) scan->Add(0, batch, rows);
  }
}

void Dataflow::Advance(double watermark) {
  for (const LiveOperatorPtr& each : operators_) each->Advance(watermark);
}

void Dataflow::StartAfter(double time) {
  for (const LiveOperatorPtr& each : operators_) each->StartAfter(time);
}

void Dataflow::Preview() {
  context_.previews = true;
  for (const LiveOperatorPtr& each : operators_) each->Preview();
  context_.previews = false;
}

void Dataflow::TakeShare(WireWriter& out) {
  Preview();
  for (LiveOperator* part : parts_) out.PutSized([&] { part->TakeShare(out); });
}

void Dataflow::AddShare(WireReader& in) {
  for (LiveOperator* part : parts_) {
    WireReader state(in.GetText());
    while (!state.done()) part->Load(state);
    in.Require(state.ok());
  }
}

std::vector<Snapshot> Dataflow::Read(LiveReading& reading) {
  Preview();
  std::vector<Snapshot> tables;
  tables.reserve(parts_.size());
  for (LiveOperator* part : parts_) tables.push_back(part->Read(reading));
  return tables;
}

uint64_t Dataflow::MemoryBytes() const {
  uint64_t bytes = context_.evaluation.computed_label_bytes;
  for (const LiveOperatorPtr& each : operators_) bytes += each->MemoryBytes();
  return bytes;
}

void Dataflow::Save(WireWriter& out) const {
  for (const LiveOperatorPtr& each : operators_) {
    if (each->state_tag().empty()) continue;
    out.PutText(each->state_tag());
    out.PutSized([&] { each->Save(out); });
  }
}

void Dataflow::Load(WireReader& in) {
  for (const LiveOperatorPtr& each : operators_) {
    if (each->state_tag().empty()) continue;
    in.Require(in.GetText() == each->state_tag());
    WireReader state(in.GetText());
    if (in.ok()) each->Load(state);
    in.Require(state.ok() && state.done());
  }
}

}  // namespace millrace
