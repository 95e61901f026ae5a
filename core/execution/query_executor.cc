#include "core/execution/query_executor.h"

#include <algorithm>
#include <utility>

#include "core/execution/operators/hash_aggregate.h"
#include "core/execution/operators/top_n.h"
#include "core/execution/plan_cost.h"
#include "core/execution/window/window_reading.h"

namespace millrace {

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan)
    : plan_(std::move(plan)), passes_(CountPasses(plan_->root)) {
  AddStages(plan_->root, nullptr, {});
}

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan, Window& window,
                             const WindowTime& time, uint64_t max_bytes)
    : plan_(std::move(plan)),
      passes_(CountPasses(plan_->root)),
      context_{.now = time.now, .max_bytes = max_bytes, .fault = window.fault()} {
  AddStages(plan_->root, &window, time);
}

void QueryExecutor::AddStages(const LogicalPlan& top, Window* window, const WindowTime& time) {
  if (std::holds_alternative<LogicalScan>(top.op)) return;
  Stage stage{Pipeline(top.inputs.front(), context_)};
  if (const auto* aggregate = std::get_if<LogicalAggregate>(&top.op)) {
    stage.sink = CreateHashAggregate(top, context_);
    stage.exchange = aggregate->exchange;
  } else if (std::holds_alternative<LogicalWindow>(top.op)) {
    stage.sink = CreateWindowReading(plan_->root, *window, time, context_);
  } else {
    stage.sink = CreateTopN(top);
  }
  AddStages(stage.pipeline.source(), window, time);
  stages_.push_back(std::move(stage));
}

void QueryExecutor::Push(Stage& stage, Batch& batch, Mask& rows) {
  stage.pipeline.Apply(batch, rows);
  if (!rows.Empty()) stage.sink->Add(batch, rows);
}

uint64_t QueryExecutor::MemoryBytes() const {
  uint64_t bytes = ScratchBytes(passes_) + context_.computed_label_bytes;
  for (const Stage& stage : stages_) bytes += stage.sink->MemoryBytes();
  return bytes;
}

absl::Status QueryExecutor::Check() const {
  return context_.fault.ok() ? context_.CheckSize(MemoryBytes()) : context_.fault;
}

absl::StatusOr<bool> QueryExecutor::Scan(const Snapshot& snapshot) {
  constexpr uint64_t kValuesPerStep = kMiB;
  // A narrow plan grows too slowly to be worth a look after each batch.
  constexpr uint64_t kValuesPerCheck = 64 * kKiB;
  Stage& first = stages_.front();
  uint64_t values = 0;
  uint64_t checked_values = 0;
  for (; next_block_ < snapshot.blocks.size() && !first.sink->satisfied(); ++next_block_) {
    const Block& block = *snapshot.blocks[next_block_];
    if (next_row_ == 0 && !first.pipeline.MayMatch(block.columns)) continue;
    while (next_row_ < block.rows) {
      if (values >= kValuesPerStep) return false;
      const Batch batch = reader_.BatchAt(block, next_row_, block.rows);
      next_row_ += batch.size;
      Add(batch, snapshot.LiveRows(block, batch));
      values += batch.size * (1 + passes_);
      if (next_row_ < block.rows && values < checked_values + kValuesPerCheck) continue;
      checked_values = values;
      MR_RETURN_IF_ERROR(Check());
    }
    next_row_ = 0;
    ++blocks_read_;
  }
  return true;
}

absl::StatusOr<std::vector<std::string>> QueryExecutor::TakePartials(size_t parts) {
  MR_RETURN_IF_ERROR(context_.fault);
  Sink& sink = *stages_[stage_].sink;
  if (sink.MemoryBytes() > kMaxPartialBytes) return QueryTooLarge(kMaxPartialBytes);
  return sink.TakePartials(parts);
}

absl::Status QueryExecutor::Merge(std::span<const std::string> partials) {
  MR_RETURN_IF_ERROR(stages_[stage_].sink->Merge(partials));
  return context_.CheckSize(MemoryBytes());
}

absl::Status QueryExecutor::FinishStage() {
  MR_ASSIGN_OR_RETURN(const RecordBatch output, stages_[stage_].sink->Finish(info_));
  Stage& next = stages_[++stage_];
  output.ForEachBatch([&](Batch batch) {
    if (!context_.fault.ok()) return;
    Mask rows = Mask::All(batch.size);
    Push(next, batch, rows);
    context_.fault = Check();
  });
  return context_.fault;
}

absl::StatusOr<Result> QueryExecutor::Finish() {
  MR_RETURN_IF_ERROR(context_.fault);
  while (stage_ + 1 < stages_.size()) MR_RETURN_IF_ERROR(FinishStage());
  MR_ASSIGN_OR_RETURN(RecordBatch rows, stages_.back().sink->Finish(info_));
  return Result{plan_->MakeSchema(), std::move(rows), info_};
}

}  // namespace millrace
