#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/execution/window/window.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// Where the rows that a stream has admitted go: its table and its windows. What it holds follows
// from the rows and their arrival times alone, so giving it the same again restores it.
class Store {
 public:
  // What a checkpoint must hold beside the rows kept and the saved windows.
  struct CheckpointMetadata {
    static CheckpointMetadata FromJson(const Json& json);
    Json ToJson() const;

    uint64_t begin_position = 0;
    uint64_t end_position = 0;
    uint64_t future_rows = 0;
    double newest_time = -kInfinity;
    double last_arrival = -kInfinity;
  };

  // `spec` must outlive this.
  Store(const StreamSpec& spec, uint32_t worker);

  // Returns the batch with its position and ordinal.
  Batch Add(Batch batch, double arrival_time);

  // Makes the next row's ordinal `ordinal`, for a host that knows a better order
  // than that of workers. Windows see it; kept rows do not.
  void SetNextOrdinal(uint64_t ordinal) { next_ordinal_ = ordinal; }

  // The window starts from the rows kept.
  absl::Status AddWindow(uint64_t id, const Json& options, double now);
  void DropWindow(uint64_t id) { windows_.erase(id); }
  Window* FindWindow(uint64_t id);
  const std::map<uint64_t, std::unique_ptr<Window>>& windows() const { return windows_; }

  Table& table() { return table_; }
  const Table& table() const { return table_; }
  uint64_t future_rows() const { return future_rows_; }
  uint64_t MemoryBytes() const;

  // To restore one worker's store: StartAt() the standing's begin position, Add() the rows from
  // there to its end, Resume(), and then restore each window.
  CheckpointMetadata standing() const;
  void StartAt(uint64_t position);
  void Resume(const CheckpointMetadata& standing);
  absl::Status RestoreWindow(uint64_t id, const Json& options, std::string_view saved);

 private:
  double HorizonOf(std::optional<size_t> column) const {
    return column ? spec_.Horizon(*column, now_) : kInfinity;
  }
  bool IsNewClock(std::optional<size_t> column) const;
  Mask FutureRows(const Batch& batch) const;
  void Backfill(Window& window);
  void Enrol(uint64_t id, std::unique_ptr<Window> window);

  const StreamSpec& spec_;
  Table table_;
  std::map<uint64_t, std::unique_ptr<Window>> windows_;

  // The columns that are some time column, and so are checked against the clock.
  std::vector<size_t> clock_columns_;

  double now_ = 0;
  double last_arrival_ = -kInfinity;
  uint64_t next_ordinal_;
  uint64_t future_rows_ = 0;
};

}  // namespace millrace
