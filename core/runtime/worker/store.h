#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/execution/window/window.h"
#include "core/runtime/live/keyed_store.h"
#include "core/runtime/messages.h"
#include "core/storage/table.h"

namespace millrace::runtime {

// Where one worker's rows of a stream go once they have their place: its table and its windows.
class Store {
 public:
  // A keyed stream's rows are all with its sequencer.
  Store(StreamSpecPtr spec, StreamPosition start, bool has_sequencer);

  // Moves on to a position that the sequencer has reached, unless it is an older one.
  void Adopt(const StreamPosition& position);

  // The next rows after that position, which moves past them as the sequencer's did.
  void Add(Batch batch);

  // For a ruling on `column` that the rows of another worker brought about.
  void Obey(size_t column, const TimeRuling& ruling);

  // As the operation of that name says. The stream's time stays where it is.
  void Shed(double now);

  // For the operation of that name, before its position is adopted.
  void Resume(const StreamPosition& saved);

  // Of its windows, those that are now bound otherwise keep their totals.
  void Revise(StreamSpecPtr spec, std::span<const WindowEntry> entries);

  // A new window starts from the rows kept, or from those of its saved shares that fall to
  // `worker`.
  absl::Status SetWindows(std::span<const WindowEntry> entries, uint32_t worker, uint32_t workers);

  const std::map<Id, std::unique_ptr<Window>>& windows() const { return windows_; }
  // For a reading.
  WindowTime TimeOf(const Window& window, const RunQuery& query) const;

  // What a clock for `column` is to start from. Its future rows are counted from here on.
  Synced::Times TakeStockOf(size_t column, double now);

  const StreamPosition& position() const { return position_; }
  const Table& table() const { return table_; }
  KeyedStore* keyed() const { return keyed_.get(); }
  Snapshot TakeSnapshot() const;

  // Whether it has had rows that have left, and the time of the first that it keeps.
  ResultInfo DescribeKept() const;
  uint64_t future_rows() const { return future_rows_; }
  uint64_t MemoryBytes() const;

 private:
  void Advance();
  void Advance(Window& window) const;
  double AgreedTimeOf(const Window& window) const;
  double SettledTimeOf(const Window& window) const;
  void Backfill(Window& window, double now);
  History HistoryOf(const Window& window, History first_kept) const;

  // Calls `visit(batch, live rows, arrival time)` over the rows kept.
  template <typename Visit>
  void ForEachKeptBatch(Visit visit) const;

  StreamSpecPtr spec_;
  StreamPosition position_;
  Table table_;
  std::unique_ptr<KeyedStore> keyed_;
  std::map<Id, std::unique_ptr<Window>> windows_;
  std::vector<TimedRows> timed_;  // Of the batch in hand, for each clock.
  uint64_t future_rows_ = 0;
};

}  // namespace millrace::runtime
