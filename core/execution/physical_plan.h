// A logical plan as the steps that every worker takes, in the same order.

#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "core/execution/join/hash_join.h"
#include "core/execution/operators/pipeline.h"
#include "core/execution/operators/sink.h"

namespace millrace {

// No source has more rows, or bytes, than this many bits can count.
inline constexpr int kOrdinalBits = 52;
static_assert(2 * kMaxSqlOperators < 1 << (63 - kOrdinalBits));

// The result may be a view of `storage`.
Batch WithLaterOrdinals(Batch batch, uint64_t more, std::vector<uint64_t>& storage);

RecordBatch RowsOfValues(const LogicalPlan& plan);

// A sink, and then its output. It is freed with the last step that needs it.
struct Stage {
  size_t MemoryBytes() const { return output_bytes + (sink != nullptr ? sink->MemoryBytes() : 0); }

  std::shared_ptr<Sink> sink;
  uint64_t inputs = 0;  // The steps that feed it.
  RecordBatch output;
  size_t output_bytes = 0;
};
using StagePtr = std::shared_ptr<Stage>;

// Takes rows from a source, through a pipeline, into a stage.
struct FeedStep {
  // One operator of the pipeline: a filter, a projection, a join's probe, or a union's choice.
  struct Link {
    const LogicalPlan* plan = nullptr;
    StagePtr build;
    std::span<const uint32_t> columns;
  };

  Pipeline MakePipeline(EvaluationContext& context) const;

  // False only if the zone maps of a block of a scan rule out its every row.
  bool MayMatch(const Columns& block) const;

  const LogicalScan* scan() const { return leaf != nullptr ? leaf->As<LogicalScan>() : nullptr; }

  const LogicalPlan* leaf = nullptr;  // A scan or values,
  StagePtr earlier;                   // or else a stage that has been finished.
  std::vector<Link> links;            // The last comes first.
  StagePtr target;
  // It is added to each ordinal, so that one input of a stage comes before the next.
  uint64_t first_ordinal = 0;
};

// Comes after all of a stage's input. The workers exchange its partial results, and finish it.
struct FinishStep {
  StagePtr stage;
  Exchange exchange = Exchange::kNone;
};

struct PhysicalPlan {
  using WindowReader = std::function<std::unique_ptr<Sink>()>;

  // The first two must outlive it. `read_window` gives the sink of a LogicalWindow.
  PhysicalPlan(const LogicalPlan& root, EvaluationContext& context,
               const WindowReader& read_window);

  // Of the stages that are still needed.
  size_t MemoryBytes() const;

  std::deque<std::variant<FeedStep, FinishStep>> steps;
  std::vector<std::weak_ptr<Stage>> stages;
  StagePtr result;
};

}  // namespace millrace
