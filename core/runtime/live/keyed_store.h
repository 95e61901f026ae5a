#pragma once

#include <optional>

#include "core/execution/expression/evaluator.h"
#include "core/runtime/live/event_clock.h"
#include "core/runtime/stream_spec.h"
#include "core/storage/keyed_table.h"

namespace millrace::runtime {

// All the rows of a keyed stream, on the worker that has its sequencer.
class KeyedStore {
 public:
  explicit KeyedStore(StreamSpecPtr spec);
  KeyedStore(const KeyedStore&) = delete;

  // `cleared` is as KeyedTable has it. A row for which `deleteWhen` fails is written.
  absl::Status Write(const Batch& batch, std::span<const Mask> cleared, double arrival);

  // Gives the number of rows that met the condition.
  absl::StatusOr<uint64_t> Delete(const FilterSpec& filter);

  // With no time column, keys grow old by the clock.
  void Tick(double now);
  double NextTick() const { return goes_by_arrival() ? table_.NextExpiry() : kInfinity; }

  void Revise(StreamSpecPtr spec);

  const KeyedTable& table() const { return table_; }
  uint64_t rows_in() const { return rows_in_; }

  // These bytes are stored.
  std::string Save() const;
  absl::Status Restore(std::string_view saved);

 private:
  bool goes_by_arrival() const { return spec_->keyed_retention.ms && !spec_->time_column; }

  StreamSpecPtr spec_;
  KeyedTable table_;
  EventClock clock_;
  EvaluationContext context_;
  EvaluatorPtr deletes_;
  uint64_t rows_in_ = 0;
};

}  // namespace millrace::runtime
