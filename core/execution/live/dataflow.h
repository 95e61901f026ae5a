#pragma once

#include <functional>
#include <vector>

#include "core/execution/live/live_operator.h"

namespace millrace {

// All the parts of a LivePlan that are kept up. It has no time of its own.
class Dataflow {
 public:
  using Output = std::function<void(const Batch&, const Mask&)>;

  // `context` must outlive this. `output` takes the rows of a stream from a query.
  Dataflow(LiveContext& context, Output output);

  // For a stream whose rows need not wait for the watermark.
  void Push(uint32_t table, const Batch& batch, const Mask& rows);

  // Pushes the rows that the context has as released, and then frees what is no longer needed.
  void Advance(double watermark);

  void StartAfter(double time);

  // One for each part.
  std::vector<Snapshot> Read(LiveReading& reading);

  // In a cluster: what a reading would start from, for a new one elsewhere to add to its own.
  void TakeShare(WireWriter& out);
  void AddShare(WireReader& in);

  uint64_t MemoryBytes() const;

  // The tag of each operator that has state, and its bytes as a text.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  void Preview();
  LiveOperator& Build(const LogicalPlan& plan);
  LiveOperatorPtr Create(const LogicalPlan& plan);

  LiveContext& context_;
  std::vector<LiveOperatorPtr> operators_;  // Each comes after its inputs.
  std::vector<LiveOperator*> parts_;
  std::vector<std::pair<uint32_t, LiveOperator*>> scans_;  // With their tables.
};

}  // namespace millrace
