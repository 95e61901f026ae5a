#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/execution/physical_plan.h"
#include "core/execution/window/window.h"
#include "core/storage/snapshot.h"

namespace millrace {

// One worker's part in answering a plan. It takes the steps of the physical plan, and stops for the
// caller wherever it needs the other workers, or rows that are not kept.
//
// After a fault it does no more work, but stops in all the same places.
class QueryExecutor {
 public:
  enum class Stop : uint8_t {
    kPause,     // It has worked for about a millisecond.
    kExchange,  // See exchange().
    kRows,      // See awaited_table().
    kEnd,
  };

  // Its scans read `tables` or, if there are none, whatever they are given by Add().
  explicit QueryExecutor(std::shared_ptr<const QueryPlan> plan, std::vector<Snapshot> tables = {});

  // For a reading of `window`, which is read here and now.
  QueryExecutor(std::shared_ptr<const QueryPlan> plan, Window& window, const WindowTime& time,
                uint64_t max_bytes = UINT64_MAX);

  QueryExecutor(const QueryExecutor&) = delete;

  // Only one worker ends up with the result. At first this is taken to be it.
  void SetIsFinisher(bool is_finisher) { is_finisher_ = has_values_ = is_finisher; }

  // For a cluster's part, which finishes only what it need not exchange.
  void SetIsPart() { is_finisher_ = false; }

  // For a reading of a view: what the result's info starts from, which also has what now() gives.
  void SetInfo(const ResultInfo& info) {
    info_ = info;
    context_.now = info.view->now;
  }

  // Whatever takes it past this fails. At first there is no limit.
  void SetLimit(uint64_t max_bytes) { context_.max_bytes = max_bytes; }
  uint64_t MemoryBytes() const;

  void Fail(const absl::Status& fault) { context_.fault.Update(fault); }
  const absl::Status& status() const { return context_.fault; }

  Stop Run();

  // ---- At a scan of rows that are not kept. It is there at once if it has no other source.

  bool has_one_source() const { return has_one_source_; }
  uint32_t awaited_table() const {
    return std::get<FeedStep>(physical_.steps.front()).scan()->table;
  }
  void Add(Batch batch, Mask rows);
  void EndRows();

  // If they go straight to a result that has no order: that of the rows since the last call.
  absl::StatusOr<Result> TakeRows();

  // ---- At an exchange. With one worker, only the last of these is needed.

  Exchange exchange() const { return NextFinish().exchange; }
  absl::StatusOr<std::vector<std::string>> TakePartials(size_t parts);
  absl::Status Merge(std::span<const std::string> partials);
  void EndExchange() { has_exchanged_ = true; }

  // Goes on to the end, with no more rows or exchanges.
  absl::StatusOr<Result> Finish();

  size_t blocks_read() const { return blocks_read_; }

 private:
  // How far the first step has come, if it is a FeedStep.
  struct Feeding {
    Pipeline pipeline;
    RecordBatch values;
    BlockReader reader;
    size_t block = 0;
    size_t row = 0;  // Of that block, or of the rows that are not a table's.
    std::vector<uint64_t> ordinals;
  };

  const FinishStep& NextFinish() const;
  void BeginFeed(const FeedStep& feed);
  bool NextOfSource(const FeedStep& feed, Batch& batch, Mask& rows);
  bool NextOfTable(const FeedStep& feed, const Snapshot& table, Batch& batch, Mask& rows);
  void Apply(const FeedStep& feed, Batch& batch, Mask& rows);
  bool Feed(const FeedStep& feed);
  bool FinishStage(const FinishStep& step);
  void NextStep();
  void CountWork(uint64_t rows);

  std::shared_ptr<const QueryPlan> plan_;
  uint64_t passes_;
  EvaluationContext context_;
  PhysicalPlan physical_;
  std::vector<Snapshot> tables_;
  bool has_one_source_ = false;
  bool is_finisher_ = true;
  bool has_values_ = true;  // A plan's constant rows.

  std::optional<Feeding> feeding_;
  bool has_exchanged_ = false;
  uint64_t values_ = 0;            // Worked on in this call of Run(),
  uint64_t unchecked_values_ = 0;  // and since memory was last checked.
  size_t blocks_read_ = 0;
  ResultInfo info_;
};

}  // namespace millrace
