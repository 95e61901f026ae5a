#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/decode/decoder.h"
#include "core/engine/deduplicator.h"
#include "core/engine/report.h"
#include "core/engine/stream_spec.h"
#include "core/query/filter.h"
#include "core/window/window.h"

namespace millrace {

// One worker's share of a stream: it decodes pieces, keeps rows, and feeds its
// windows. Shards share nothing, and each is used by one thread at a time.
class Shard {
 public:
  using Observer = std::function<void(const Batch&)>;

  static absl::StatusOr<std::unique_ptr<Shard>> Create(const Json& options, uint32_t worker);

  // Afterwards every row of `pieces` is stored or counted. `now` is this
  // machine's time, and becomes their arrival time.
  absl::Status Decode(std::span<const Piece> pieces, double now);

  // Shows `observer` each batch that is stored from here on.
  void Observe(Observer observer) { observer_ = std::move(observer); }

  // Makes the next row's ordinal `ordinal`, for a host that knows a better order
  // than that of workers. Observers and windows see it; kept rows do not.
  void SetNextOrdinal(uint64_t ordinal) { next_ordinal_ = ordinal; }

  // The window starts from the rows kept.
  absl::Status AddWindow(uint32_t id, const Json& options, double now);
  void DropWindow(uint32_t id) { windows_.erase(id); }
  Window* FindWindow(uint32_t id);
  const std::map<uint32_t, std::unique_ptr<Window>>& windows() const { return windows_; }

  Snapshot TakeSnapshot() const { return table_.TakeSnapshot(); }

  // For what only the host can count: bytes received, waiting or dropped.
  Counters& counters() { return counters_; }

  Report TakeReport();
  void Apply(const Directive& directive);

  uint64_t MemoryBytes() const;

  // With the other workers' shares, as last heard.
  uint64_t StreamMemoryBytes() const { return MemoryBytes() + others_bytes_; }

  const StreamSpec& spec() const { return spec_; }
  Tally& tally() { return tally_; }
  Decoder& decoder() { return *decoder_; }

 private:
  Shard(StreamSpec spec, Filter where, uint32_t worker);

  void Admit(const Batch& batch);
  void Store(Batch batch);
  double HorizonOf(std::optional<size_t> column) const {
    return column ? spec_.Horizon(*column, now_) : kInfinity;
  }
  Mask FutureRows(const Batch& batch) const;
  void Backfill(Window& window);

  StreamSpec spec_;
  Filter where_;
  std::optional<Deduplicator> deduplicator_;
  Tally tally_;
  RowBuilder rows_;
  std::unique_ptr<Decoder> decoder_;

  // The rows of a batch that pass `where` and dedup, when not all do.
  Frame admitted_;
  std::vector<ColumnWriter> admitted_writers_;

  Table table_;
  std::map<uint32_t, std::unique_ptr<Window>> windows_;
  Observer observer_;

  // The columns that are some time column, and so are checked against the clock.
  std::vector<size_t> clock_columns_;

  double now_ = 0;
  double last_arrival_ = -kInfinity;
  uint64_t next_ordinal_;
  Counters counters_;
  std::vector<Report::Arrival> arrivals_;
  uint64_t others_bytes_ = 0;
};

}  // namespace millrace
