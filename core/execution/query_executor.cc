#include "core/execution/query_executor.h"

#include <algorithm>
#include <utility>

#include "core/execution/operators/hash_aggregate.h"
#include "core/execution/operators/top_n.h"
#include "core/execution/window/window_reading.h"

namespace millrace {

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan) : plan_(std::move(plan)) {
  AddStages(plan_->root, nullptr, {});
}

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan, Window& window,
                             const WindowTime& time)
    : plan_(std::move(plan)), context_{.now = time.now, .fault = window.fault()} {
  AddStages(plan_->root, &window, time);
}

void QueryExecutor::AddStages(const LogicalPlan& top, Window* window, const WindowTime& time) {
  if (std::holds_alternative<LogicalScan>(top.op)) return;
  Stage stage{Pipeline(top.inputs.front(), context_)};
  if (const auto* aggregate = std::get_if<LogicalAggregate>(&top.op)) {
    stage.sink = CreateHashAggregate(top, context_);
    stage.exchange = aggregate->exchange;
  } else if (std::holds_alternative<LogicalWindow>(top.op)) {
    stage.sink = CreateWindowReading(top, *window, time, context_);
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

absl::StatusOr<bool> QueryExecutor::Scan(const Snapshot& snapshot, size_t max_bytes) {
  constexpr size_t kRowsPerStep = 256 * kKiB;
  Stage& first = stages_.front();
  for (size_t rows = 0; next_block_ < snapshot.blocks.size() && !first.sink->satisfied();
       ++next_block_) {
    if (rows >= kRowsPerStep) return false;
    const Block& block = *snapshot.blocks[next_block_];
    if (!first.pipeline.MayMatch(block.columns)) continue;
    for (size_t offset = 0; offset < block.rows;) {
      const Batch batch = reader_.BatchAt(block, offset, block.rows);
      offset += batch.size;
      Add(batch, snapshot.LiveRows(block, batch));
    }
    MR_RETURN_IF_ERROR(context_.fault);
    if (first.sink->MemoryBytes() > max_bytes) return QueryTooLarge(max_bytes);
    rows += block.rows;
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
  return stages_[stage_].sink->Merge(partials);
}

absl::Status QueryExecutor::FinishStage() {
  MR_ASSIGN_OR_RETURN(const RecordBatch output, stages_[stage_].sink->Finish(info_));
  Stage& next = stages_[++stage_];
  output.ForEachBatch([&](Batch batch) {
    Mask rows = Mask::All(batch.size);
    Push(next, batch, rows);
  });
  return context_.fault;
}

absl::StatusOr<Result> QueryExecutor::Finish() {
  MR_RETURN_IF_ERROR(context_.fault);
  while (stage_ + 1 < stages_.size()) MR_RETURN_IF_ERROR(FinishStage());
  MR_ASSIGN_OR_RETURN(RecordBatch rows, stages_.back().sink->Finish(info_));
  return Result{plan_->MakeSchema(), std::move(rows), info_};
}

absl::Status QueryTooLarge(size_t max_bytes) {
  return LimitExceeded(
      "a query's groups or rows pass the limit of ",
      max_bytes == kMaxPartialBytes ? "4 GiB a worker" : absl::StrCat(max_bytes / kMiB, " MiB"),
      "; add a filter or a limit");
}

}  // namespace millrace
