#include "core/execution/query_executor.h"

#include <algorithm>
#include <utility>

#include "core/execution/plan_cost.h"
#include "core/execution/window/window_reading.h"

namespace millrace {
namespace {

constexpr uint64_t kValuesPerRun = kMiB;

// A narrow plan grows too slowly to be worth a look after each batch.
constexpr uint64_t kValuesPerCheck = 64 * kKiB;

}  // namespace

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan, std::vector<Snapshot> tables)
    : plan_(std::move(plan)),
      passes_(CountPasses(plan_->root)),
      physical_(plan_->root, context_, nullptr),
      tables_(std::move(tables)),
      has_one_source_(std::ranges::count_if(physical_.steps, [](const auto& step) {
                        return std::holds_alternative<FeedStep>(step) &&
                               std::get<FeedStep>(step).leaf != nullptr;
                      }) == 1) {}

QueryExecutor::QueryExecutor(std::shared_ptr<const QueryPlan> plan, Window& window,
                             const WindowTime& time, uint64_t max_bytes)
    : plan_(std::move(plan)),
      passes_(CountPasses(plan_->root)),
      context_{.now = time.now, .max_bytes = max_bytes, .fault = window.fault()},
      physical_(plan_->root, context_,
                [&] { return CreateWindowReading(plan_->root, window, time, context_); }) {}

uint64_t QueryExecutor::MemoryBytes() const {
  return ScratchBytes(passes_) + context_.computed_label_bytes + physical_.MemoryBytes();
}

void QueryExecutor::CountWork(uint64_t rows) {
  values_ += rows * (1 + passes_);
  unchecked_values_ += rows * (1 + passes_);
  if (unchecked_values_ < kValuesPerCheck || context_.max_bytes == UINT64_MAX) return;
  unchecked_values_ = 0;
  Fail(context_.CheckSize(MemoryBytes()));
}

QueryExecutor::Stop QueryExecutor::Run() {
  for (values_ = 0; !physical_.steps.empty(); NextStep()) {
    if (const auto* finish = std::get_if<FinishStep>(&physical_.steps.front())) {
      if (finish->exchange != Exchange::kNone && !has_exchanged_) return Stop::kExchange;
      if (!FinishStage(*finish)) return Stop::kPause;
      continue;
    }
    const auto& feed = std::get<FeedStep>(physical_.steps.front());
    if (feed.scan() != nullptr && tables_.empty()) return Stop::kRows;
    if (!Feed(feed)) return Stop::kPause;
  }
  return Stop::kEnd;
}

// A table's blocks are let go after its last scan.
void QueryExecutor::NextStep() {
  if (status().ok()) Fail(context_.CheckSize(MemoryBytes()));
  feeding_.reset();
  has_exchanged_ = false;
  physical_.steps.pop_front();
  const auto is_scan = [](const auto& step) {
    return std::holds_alternative<FeedStep>(step) && std::get<FeedStep>(step).scan() != nullptr;
  };
  if (!tables_.empty() && std::ranges::none_of(physical_.steps, is_scan)) tables_.clear();
}

void QueryExecutor::BeginFeed(const FeedStep& feed) {
  if (feeding_) return;
  feeding_.emplace(feed.MakePipeline(context_));
  if (feed.leaf != nullptr && feed.scan() == nullptr && has_values_)
    feeding_->values = RowsOfValues(*feed.leaf);
}

bool QueryExecutor::Feed(const FeedStep& feed) {
  if (!status().ok()) return true;
  BeginFeed(feed);
  Batch batch;
  Mask rows;
  // Groups are counted even past a limit, for a window's statistics.
  const bool counts_all =
      feed.earlier != nullptr && std::ranges::none_of(feed.links, [](const FeedStep::Link& link) {
        return link.build != nullptr;
      });
  while (status().ok() && (counts_all || !feed.target->sink->satisfied())) {
    if (values_ >= kValuesPerRun) return false;
    if (!feeding_->pipeline.Continue(batch, rows)) {
      if (!NextOfSource(feed, batch, rows)) break;
      CountWork(batch.size);
      Apply(feed, batch, rows);
    } else {
      CountWork(batch.size);
    }
    if (!rows.Empty() && status().ok()) feed.target->sink->Add(batch, rows);
  }
  return true;
}

bool QueryExecutor::NextOfSource(const FeedStep& feed, Batch& batch, Mask& rows) {
  if (const LogicalScan* scan = feed.scan())
    return NextOfTable(feed, tables_[scan->table], batch, rows);
  const RecordBatch& source = feed.earlier != nullptr ? feed.earlier->output : feeding_->values;
  size_t& row = feeding_->row;
  batch = {&source.columns, row, std::min(kBatchRows, source.rows() - row), row};
  rows = Mask::All(batch.size);
  row += batch.size;
  return batch.size > 0;
}

bool QueryExecutor::NextOfTable(const FeedStep& feed, const Snapshot& table, Batch& batch,
                                Mask& rows) {
  for (size_t& row = feeding_->row; feeding_->block < table.blocks.size();
       ++feeding_->block, row = 0) {
    const Block& block = *table.blocks[feeding_->block];
    if (row >= block.rows || (row == 0 && !feed.MayMatch(block.columns))) continue;
    blocks_read_ += row == 0;
    batch = feeding_->reader.BatchAt(block, row, block.rows);
    rows = table.LiveRows(block, batch);
    row += batch.size;
    return true;
  }
  return false;
}

void QueryExecutor::Apply(const FeedStep& feed, Batch& batch, Mask& rows) {
  batch = WithLaterOrdinals(batch, feed.first_ordinal, feeding_->ordinals);
  feeding_->pipeline.Apply(batch, rows);
}

void QueryExecutor::Add(Batch batch, Mask rows) {
  if (!status().ok()) return;
  const auto& feed = std::get<FeedStep>(physical_.steps.front());
  BeginFeed(feed);
  Apply(feed, batch, rows);
  do {
    if (!rows.Empty() && status().ok()) feed.target->sink->Add(batch, rows);
  } while (status().ok() && feeding_->pipeline.Continue(batch, rows));
}

void QueryExecutor::EndRows() { NextStep(); }

absl::StatusOr<Result> QueryExecutor::TakeRows() {
  MR_RETURN_IF_ERROR(status());
  MR_ASSIGN_OR_RETURN(RecordBatch rows, physical_.result->sink->Finish(info_));
  return Result{plan_->MakeSchema(), std::move(rows), info_};
}

const FinishStep& QueryExecutor::NextFinish() const {
  return std::get<FinishStep>(*std::ranges::find_if(
      physical_.steps, [](const auto& step) { return std::holds_alternative<FinishStep>(step); }));
}

absl::StatusOr<std::vector<std::string>> QueryExecutor::TakePartials(size_t parts) {
  MR_RETURN_IF_ERROR(status());
  Sink& sink = *NextFinish().stage->sink;
  if (sink.MemoryBytes() > kMaxPartialBytes) Fail(QueryTooLarge(kMaxPartialBytes));
  MR_RETURN_IF_ERROR(status());
  std::vector<std::string> partials = sink.TakePartials(parts);
  MR_RETURN_IF_ERROR(status());
  return partials;
}

absl::Status QueryExecutor::Merge(std::span<const std::string> partials) {
  if (status().ok()) Fail(NextFinish().stage->sink->Merge(partials));
  if (status().ok()) Fail(context_.CheckSize(MemoryBytes()));
  return status();
}

// Returns whether it is done.
bool QueryExecutor::FinishStage(const FinishStep& step) {
  const bool has_share = is_finisher_ || step.exchange > Exchange::kToOne;
  if (!status().ok() || !has_share) return true;
  Stage& stage = *step.stage;
  if (!stage.sink->Prepare()) {
    Fail(context_.CheckSize(MemoryBytes()));
    return false;
  }
  absl::StatusOr<RecordBatch> output = stage.sink->Finish(info_);
  Fail(output.status());
  if (!output.ok()) return true;
  stage.output = *std::move(output);
  if (step.stage != physical_.result) stage.output_bytes = stage.output.MemoryBytes();
  return true;
}

absl::StatusOr<Result> QueryExecutor::Finish() {
  for (Stop stop = Run(); stop != Stop::kEnd; stop = Run()) {
    if (stop == Stop::kExchange) EndExchange();
    if (stop == Stop::kRows) EndRows();
  }
  MR_RETURN_IF_ERROR(status());
  return Result{plan_->MakeSchema(), std::move(physical_.result->output), info_};
}

}  // namespace millrace
