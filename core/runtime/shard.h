#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/execution/operators/filter.h"
#include "core/formats/common/decoder.h"
#include "core/runtime/deduplicator.h"
#include "core/runtime/report.h"
#include "core/runtime/store.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// One worker's share of a stream: it decodes morsels, keeps rows, and feeds its
// windows. Shards share nothing, and each is used by one thread at a time.
class Shard {
 public:
  using Observer = std::function<void(const Batch&)>;

  static absl::StatusOr<std::unique_ptr<Shard>> Create(const Json& options, uint32_t worker);

  // Afterwards every row of `morsels` is stored or counted. `now` is this
  // machine's time, and becomes their arrival time.
  absl::Status Decode(std::span<const Morsel> morsels, double now);

  // Shows `observer` each batch that is stored from here on.
  void Observe(Observer observer) { observer_ = std::move(observer); }

  Store& store() { return store_; }
  const Store& store() const { return store_; }

  // For what only the host can count: bytes received, waiting or dropped.
  Counters& counters() { return counters_; }

  Report TakeReport();
  void Apply(const Directive& directive);

  uint64_t MemoryBytes() const;

  const StreamSpec& spec() const { return spec_; }
  RejectLog& rejects() { return rejects_; }
  Decoder& decoder() { return *decoder_; }

 private:
  Shard(StreamSpec spec, Filter where, uint32_t worker);

  void Admit(const Batch& batch);
  void Keep(const Batch& batch);

  StreamSpec spec_;
  Filter where_;
  std::optional<Deduplicator> deduplicator_;
  RejectLog rejects_;
  RowBuilder rows_;
  std::unique_ptr<Decoder> decoder_;

  // The rows of a batch that pass `where` and dedup, when not all do.
  RecordBatch admitted_;
  std::vector<ColumnWriter> admitted_writers_;

  Store store_;
  Observer observer_;

  double now_ = 0;
  Counters counters_;
  std::vector<Report::Arrival> arrivals_;
};

}  // namespace millrace
