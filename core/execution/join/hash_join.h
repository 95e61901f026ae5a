// The three parts of a LogicalJoin. Every worker builds the whole of the right side, and then
// probes it with its own rows of the left.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/execution/join/join_index.h"
#include "core/execution/operators/pipeline.h"
#include "core/execution/operators/row_buffer.h"
#include "core/execution/operators/sink.h"

namespace millrace {

// It has no output. Finishing makes its index.
class JoinBuild final : public Sink {
 public:
  // Both must outlive this.
  JoinBuild(const LogicalPlan& plan, EvaluationContext& context);

  void Add(const Batch& batch, const Mask& rows) override;
  size_t MemoryBytes() const override;
  std::vector<std::string> TakePartials(size_t parts) override;
  absl::Status Merge(std::span<const std::string> partials) override {
    return rows_.Merge(partials);
  }
  absl::StatusOr<RecordBatch> Finish(ResultInfo& info) override;

  const LogicalPlan& plan() const { return plan_; }
  const JoinIndex& index() const { return *index_; }

  // If the join tracks its right rows: 1 for each that has had a match.
  std::vector<uint8_t>& matched() { return matched_; }

 private:
  const LogicalPlan& plan_;
  const LogicalJoin& join_;
  Evaluators sides_;  // Of the keys and the bounds.
  RowBuffer rows_;
  std::optional<JoinIndex> index_;
  std::vector<uint8_t> matched_;
};

// `build` must be finished before this is used. Both arguments must outlive it.
Pipeline::OperatorPtr CreateJoinProbe(JoinBuild& build, EvaluationContext& context);

// For a join that tracks its right rows, once all probing is done. It takes no input, and gives
// those that are to come out on their own.
std::unique_ptr<Sink> CreateJoinRemainder(std::shared_ptr<JoinBuild> build);

}  // namespace millrace
