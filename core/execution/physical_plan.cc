#include "core/execution/physical_plan.h"

#include <ranges>
#include <utility>

#include "core/execution/operators/hash_aggregate.h"
#include "core/execution/operators/top_n.h"
#include "core/execution/over/over.h"

namespace millrace {
namespace {

class StepMaker {
 public:
  StepMaker(PhysicalPlan& physical, EvaluationContext& context,
            const PhysicalPlan::WindowReader& read_window)
      : physical_(physical), context_(context), read_window_(read_window) {}

  // For an operator that needs all its input.
  StagePtr AddStage(const LogicalPlan& plan) {
    if (plan.As<LogicalWindow>() != nullptr) return Finish(NewStage(read_window_()), plan.exchange);
    std::unique_ptr<Sink> sink;
    if (plan.As<LogicalAggregate>() != nullptr) sink = CreateHashAggregate(plan, context_);
    if (plan.As<LogicalSort>() != nullptr) sink = CreateTopN(plan);
    if (plan.As<LogicalOver>() != nullptr) sink = CreateOver(plan);
    const StagePtr stage = NewStage(std::move(sink));
    AddFeeds(plan.inputs.front(), {.target = stage});
    return Finish(stage, plan.exchange);
  }

 private:
  StagePtr NewStage(std::shared_ptr<Sink> sink) {
    auto stage = std::make_shared<Stage>(std::move(sink));
    physical_.stages.push_back(stage);
    return stage;
  }

  StagePtr Finish(const StagePtr& stage, Exchange exchange) {
    physical_.steps.emplace_back(FinishStep{stage, exchange});
    return stage;
  }

  void Emit(FeedStep feed) {
    feed.first_ordinal = feed.target->inputs++ << kOrdinalBits;
    physical_.steps.emplace_back(std::move(feed));
  }

  // Sends the rows of `plan` through what `feed` has so far.
  void AddFeeds(const LogicalPlan& plan, FeedStep feed) {
    if (plan.inputs.empty()) {
      feed.leaf = &plan;
      Emit(std::move(feed));
    } else if (plan.As<LogicalFilter>() != nullptr || plan.As<LogicalProject>() != nullptr) {
      feed.links.push_back({&plan});
      AddFeeds(plan.inputs.front(), std::move(feed));
    } else if (const auto* all = plan.As<LogicalUnion>()) {
      feed.links.push_back({&plan});
      for (size_t i = 0; i < plan.inputs.size(); ++i) {
        feed.links.back().columns = all->columns[i];
        AddFeeds(plan.inputs[i], feed);
      }
    } else if (plan.As<LogicalJoin>() != nullptr) {
      AddJoin(plan, std::move(feed));
    } else {
      feed.earlier = AddStage(plan);
      Emit(std::move(feed));
    }
  }

  void AddJoin(const LogicalPlan& plan, FeedStep feed) {
    const auto build = std::make_shared<JoinBuild>(plan, context_);
    const StagePtr stage = NewStage(build);
    AddFeeds(plan.inputs[1], {.target = stage});
    FeedStep probe = feed;
    probe.links.push_back({&plan, Finish(stage, Exchange::kToAll)});
    AddFeeds(plan.inputs[0], std::move(probe));
    if (!plan.As<LogicalJoin>()->tracks_right()) return;
    feed.earlier = Finish(NewStage(CreateJoinRemainder(build)), plan.exchange);
    Emit(std::move(feed));
  }

  PhysicalPlan& physical_;
  EvaluationContext& context_;
  const PhysicalPlan::WindowReader& read_window_;
};

}  // namespace

Batch WithLaterOrdinals(Batch batch, uint64_t more, std::vector<uint64_t>& storage) {
  batch.ordinal += more;
  if (batch.ordinals == nullptr || more == 0) return batch;
  storage.assign(batch.ordinals, batch.ordinals + batch.size);
  for (uint64_t& ordinal : storage) ordinal += more;
  batch.ordinals = storage.data();
  return batch;
}

RecordBatch RowsOfValues(const LogicalPlan& plan) {
  RecordBatch rows(plan.types);
  for (const std::vector<Constant>& row : std::get<LogicalValues>(plan.op).rows) {
    for (size_t i = 0; i < row.size(); ++i) rows.columns[i]->Push(row[i].As(plan.types[i]));
  }
  return rows;
}

Pipeline FeedStep::MakePipeline(EvaluationContext& context) const {
  Pipeline pipeline;
  for (const Link& link : std::views::reverse(links)) {
    if (link.build != nullptr) {
      pipeline.Append(CreateJoinProbe(static_cast<JoinBuild&>(*link.build->sink), context));
    } else if (link.plan->As<LogicalUnion>() != nullptr) {
      pipeline.Append(Pipeline::CreateSelection(link.columns));
    } else {
      pipeline.Append(Pipeline::CreateOperator(*link.plan, context));
    }
  }
  return pipeline;
}

bool FeedStep::MayMatch(const Columns& block) const {
  const auto* filter = links.empty() ? nullptr : links.back().plan->As<LogicalFilter>();
  return filter == nullptr || MayHold(filter->condition, block);
}

PhysicalPlan::PhysicalPlan(const LogicalPlan& root, EvaluationContext& context,
                           const WindowReader& read_window) {
  result = StepMaker(*this, context, read_window).AddStage(root);
}

size_t PhysicalPlan::MemoryBytes() const {
  size_t bytes = 0;
  for (const std::weak_ptr<Stage>& each : stages) {
    if (const StagePtr stage = each.lock()) bytes += stage->MemoryBytes();
  }
  return bytes;
}

}  // namespace millrace
