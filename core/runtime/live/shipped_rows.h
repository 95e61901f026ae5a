// Rows on their way to the worker that has their stream's sequencer, and with it the stream's
// views.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/archive.h"
#include "core/storage/snapshot.h"

namespace millrace::runtime {

// Some columns of some rows.
struct ShippedRows {
  // A copy with labels of its own, so that another thread may have it. Columns that `parts` lack
  // are left out.
  static ShippedRows Copy(std::span<const uint32_t> columns, std::span<const RecordBatch> parts);

  // Those `wanted`, each in its place among `types`. One that had no type yet is all missing.
  Columns Spread(std::span<const Type> types, std::span<const uint32_t> wanted, size_t size) const;

  void Save(WireWriter& out) const;
  static ShippedRows Load(WireReader& in);

  std::vector<uint32_t> columns;
  RecordBatch rows;
};

struct KeptBlock {
  // Rows whose ordinals follow on, and which came at one time.
  struct Piece {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t ordinal = 0;
    double arrival = 0;
    Mask live;
  };

  ShippedRows rows;
  std::vector<Piece> pieces;
  MR_FIELDS(rows, pieces)
};

// From any number of workers.
using KeptRows = std::vector<KeptBlock>;

// With `copies` false, it shares the snapshot's columns.
KeptRows ShipKeptRows(const Snapshot& table, std::span<const uint32_t> columns, bool copies);

uint64_t CountRows(const KeptRows& kept);

// In the stream's order.
void ForEachKeptBatch(const KeptRows& kept, std::span<const Type> types,
                      std::span<const uint32_t> wanted,
                      absl::FunctionRef<void(const Batch&, const Mask&, double arrival)> visit);

}  // namespace millrace::runtime
