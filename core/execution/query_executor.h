#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/execution/operators/pipeline.h"
#include "core/execution/operators/sink.h"
#include "core/execution/window/window.h"
#include "core/storage/snapshot.h"

namespace millrace {

// One worker's part in answering a plan. The plan is cut into stages, each a pipeline and its sink,
// and the output of each is the source of the next. Between a stage's input and its end, the
// workers exchange partial results; how those travel is up to the caller.
class QueryExecutor {
 public:
  // For a plan that scans.
  explicit QueryExecutor(std::shared_ptr<const QueryPlan> plan);

  // For a reading of `window`, which is read here and now. Its first stage needs no input.
  QueryExecutor(std::shared_ptr<const QueryPlan> plan, Window& window, const WindowTime& time,
                uint64_t max_bytes = UINT64_MAX);

  QueryExecutor(const QueryExecutor&) = delete;

  // Whatever takes it past this fails. At first there is no limit.
  void SetLimit(uint64_t max_bytes) { context_.max_bytes = max_bytes; }
  uint64_t MemoryBytes() const;

  // The first stage's input: either rows as they come, or a snapshot.
  void Add(Batch batch, Mask rows) { Push(stages_.front(), batch, rows); }

  // Scans for about a millisecond, and returns whether that was all. Every call must be given the
  // same snapshot.
  absl::StatusOr<bool> Scan(const Snapshot& snapshot);

  Exchange exchange(size_t stage) const { return stages_[stage].exchange; }

  // For the stage that has its input.
  absl::StatusOr<std::vector<std::string>> TakePartials(size_t parts);
  absl::Status Merge(std::span<const std::string> partials);

  // Ends that stage, which must not be the last.
  absl::Status FinishStage();

  // Ends it and all the rest, with no more exchanges. A plan that does not group can then be given
  // more rows, for another result.
  absl::StatusOr<Result> Finish();

  size_t blocks_read() const { return blocks_read_; }

 private:
  struct Stage {
    Pipeline pipeline;
    std::unique_ptr<Sink> sink;
    Exchange exchange = Exchange::kToOne;
  };

  void AddStages(const LogicalPlan& top, Window* window, const WindowTime& time);
  static void Push(Stage& stage, Batch& batch, Mask& rows);
  absl::Status Check() const;

  std::shared_ptr<const QueryPlan> plan_;
  uint64_t passes_;
  EvaluationContext context_;
  std::vector<Stage> stages_;
  size_t stage_ = 0;
  ResultInfo info_;

  BlockReader reader_;
  size_t next_block_ = 0;
  size_t next_row_ = 0;  // Of that block.
  size_t blocks_read_ = 0;
};

}  // namespace millrace
