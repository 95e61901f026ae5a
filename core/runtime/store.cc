#include "core/runtime/store.h"

#include <algorithm>
#include <utility>

namespace millrace {

Store::CheckpointMetadata Store::CheckpointMetadata::FromJson(const Json& json) {
  return {json["begin"].count(), json["end"].count(), json["future"].count(),
          json["newestTime"].number(), json["lastArrival"].number()};
}

Json Store::CheckpointMetadata::ToJson() const {
  return Json::Object({{"begin", begin_position},
                       {"end", end_position},
                       {"future", future_rows},
                       {"newestTime", newest_time},
                       {"lastArrival", last_arrival}});
}

Store::Store(const StreamSpec& spec, uint32_t worker)
    : spec_(spec),
      table_(spec.schema().types(), spec.retention, spec.time_column,
             uint64_t{worker} << kRowNumberBits),
      next_ordinal_(uint64_t{worker} << kRowNumberBits) {
  if (spec.time_column) clock_columns_.push_back(*spec.time_column);
}

Batch Store::Add(Batch batch, double arrival_time) {
  now_ = last_arrival_ = arrival_time;
  batch.position = table_.end_position();
  batch.ordinal = next_ordinal_;
  next_ordinal_ += batch.size;
  future_rows_ += FutureRows(batch).Count();
  table_.Append(batch, now_, HorizonOf(spec_.time_column));
  for (const auto& [id, window] : windows_) {
    window->Add(batch, Mask::All(batch.size), now_,
                HorizonOf(window->spec().aggregation.time_column));
  }
  return batch;
}

bool Store::IsNewClock(std::optional<size_t> column) const {
  return column && std::ranges::count(clock_columns_, *column) == 0;
}

Mask Store::FutureRows(const Batch& batch) const {
  Mask future;
  for (const size_t column : clock_columns_)
    future |= Compare(Comparison::kGreater, batch.numbers(column), HorizonOf(column));
  return future;
}

absl::Status Store::AddWindow(uint64_t id, const Json& options, double now) {
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Window> window,
                      Window::Create(options, spec_.schema(), spec_.time_column));
  now_ = now;
  Backfill(*window);
  Enrol(id, std::move(window));
  return absl::OkStatus();
}

absl::Status Store::RestoreWindow(uint64_t id, const Json& options, std::string_view saved) {
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Window> window,
                      Window::Create(options, spec_.schema(), spec_.time_column));
  MR_RETURN_IF_ERROR(window->Restore(saved));
  Enrol(id, std::move(window));
  return absl::OkStatus();
}

void Store::Enrol(uint64_t id, std::unique_ptr<Window> window) {
  const std::optional<size_t> time_column = window->spec().aggregation.time_column;
  if (IsNewClock(time_column)) clock_columns_.push_back(*time_column);
  windows_[id] = std::move(window);
}

void Store::Backfill(Window& window) {
  const std::optional<size_t> time_column = window.spec().aggregation.time_column;
  const bool new_clock = IsNewClock(time_column);
  const double horizon = HorizonOf(time_column);
  const Snapshot snapshot = table_.TakeSnapshot();
  for (const auto& block : snapshot.blocks) {
    size_t begin = 0;
    for (const auto& [end, arrival_time] : block->arrivals) {
      for (size_t offset = begin; offset < end; offset += kBatchRows) {
        const Batch batch = snapshot.BatchAt(*block, offset, end);
        const Mask rows = snapshot.LiveRows(*block, batch);
        window.Add(batch, rows, arrival_time, horizon);
        if (!new_clock) continue;
        const Mask future =
            rows & Compare(Comparison::kGreater, batch.numbers(*time_column), horizon);
        future_rows_ += (future ^ (future & FutureRows(batch))).Count();
      }
      begin = end;
    }
  }

  // The newest row may be one that was not kept.
  if (!time_column) {
    window.AdvanceTime(last_arrival_, last_arrival_);
  } else if (time_column == spec_.time_column && last_arrival_ != -kInfinity) {
    window.AdvanceTime(table_.newest_time(), last_arrival_);
  }
}

Window* Store::FindWindow(uint64_t id) {
  const auto found = windows_.find(id);
  return found == windows_.end() ? nullptr : found->second.get();
}

uint64_t Store::MemoryBytes() const {
  uint64_t bytes = table_.MemoryBytes();
  for (const auto& [id, window] : windows_) bytes += window->MemoryBytes();
  return bytes;
}

Store::CheckpointMetadata Store::standing() const {
  return {table_.begin_position(), table_.end_position(), future_rows_, table_.newest_time(),
          last_arrival_};
}

void Store::StartAt(uint64_t position) {
  table_.StartAt(position);
  next_ordinal_ = position;
}

void Store::Resume(const CheckpointMetadata& standing) {
  table_.AdvanceTime(standing.newest_time);
  future_rows_ = standing.future_rows;
  last_arrival_ = standing.last_arrival;
}

}  // namespace millrace
