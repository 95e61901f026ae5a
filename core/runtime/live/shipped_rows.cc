#include "core/runtime/live/shipped_rows.h"

#include <algorithm>
#include <utility>

#include "core/vector/column_writer.h"

namespace millrace::runtime {
namespace {

// Indexed by PhysicalType.
constexpr Type kTypeToStore[] = {Type::kNumber, Type::kInteger, Type::kHugeInt, Type::kText};

std::shared_ptr<Column> CopyColumn(uint32_t column, std::span<const Batch> batches) {
  auto copy = std::make_shared<Column>((*batches.front().columns)[column]->physical);
  ColumnWriter writer(Type::kText);
  for (const Batch& batch : batches)
    writer.Append(batch.column(column), batch.size, Mask::All(batch.size), *copy);
  return copy;
}

}  // namespace

ShippedRows ShippedRows::Copy(std::span<const uint32_t> columns,
                              std::span<const RecordBatch> parts) {
  std::vector<Batch> batches;
  for (const RecordBatch& part : parts)
    part.ForEachBatch([&](const Batch& batch) { batches.push_back(batch); });
  ShippedRows shipped;
  for (const uint32_t column : columns) {
    if (batches.empty() || column >= batches.front().columns->size()) break;
    shipped.columns.push_back(column);
    shipped.rows.columns.push_back(CopyColumn(column, batches));
  }
  return shipped;
}

Columns ShippedRows::Spread(std::span<const Type> types, std::span<const uint32_t> wanted,
                            size_t size) const {
  Columns spread(types.size());
  for (size_t i = 0; i < columns.size() && columns[i] < types.size(); ++i)
    spread[columns[i]] = rows.columns[i];
  for (const uint32_t index : wanted) {
    std::shared_ptr<Column>& column = spread[index];
    if (column != nullptr && column->physical == PhysicalTypeOf(types[index])) continue;
    column = std::make_shared<Column>(types[index]);
    column->Resize(size);
  }
  return spread;
}

void ShippedRows::Save(WireWriter& out) const {
  out.PutVector(columns);
  for (const auto& column : rows.columns)
    out.Put(kTypeToStore[static_cast<size_t>(column->physical)]);
  rows.Save(out);
}

ShippedRows ShippedRows::Load(WireReader& in) {
  ShippedRows shipped{in.GetVector<uint32_t>()};
  const std::vector<Type> types = in.GetArray<Type>(shipped.columns.size());
  shipped.rows = RecordBatch::Load(in, types);
  return shipped;
}

KeptRows ShipKeptRows(const Snapshot& table, std::span<const uint32_t> columns, bool copies) {
  KeptRows kept;
  for (const auto& block : table.blocks) {
    auto& [shipped, pieces] = kept.emplace_back();
    std::vector<Batch> batches;
    auto run = block->runs.begin();
    auto arrival = block->arrivals.begin();
    for (size_t row = 0; row < block->rows; row += batches.back().size) {
      while (run->end_row <= row) ++run;
      while (arrival->end_row <= row) ++arrival;
      const size_t size =
          std::min<size_t>(kBatchRows, std::min(run->end_row, arrival->end_row) - row);
      const Batch& batch =
          batches.emplace_back(&block->columns, row, size, run->end_ordinal - (run->end_row - row));
      if (const Mask live = table.LiveRows(*block, batch); !live.Empty())
        pieces.push_back({row, size, batch.ordinal, arrival->time, live});
    }
    if (pieces.empty()) continue;
    shipped.columns.assign(columns.begin(), columns.end());
    for (const uint32_t column : columns)
      shipped.rows.columns.push_back(copies ? CopyColumn(column, batches) : block->columns[column]);
  }
  return kept;
}

uint64_t CountRows(const KeptRows& kept) {
  uint64_t rows = 0;
  for (const KeptBlock& block : kept) {
    for (const KeptBlock::Piece& piece : block.pieces) rows += piece.live.Count();
  }
  return rows;
}

void ForEachKeptBatch(const KeptRows& kept, std::span<const Type> types,
                      std::span<const uint32_t> wanted,
                      absl::FunctionRef<void(const Batch&, const Mask&, double)> visit) {
  std::vector<Columns> spread;
  std::vector<std::pair<const KeptBlock::Piece*, size_t>> pieces;  // Each with its block.
  for (const auto& [shipped, own] : kept) {
    for (const KeptBlock::Piece& piece : own) pieces.emplace_back(&piece, spread.size());
    const size_t size = own.empty() ? 0 : own.back().offset + own.back().size;
    spread.push_back(shipped.Spread(types, wanted, size));
  }
  std::ranges::sort(pieces, {}, [](const auto& each) { return each.first->ordinal; });
  for (const auto& [piece, block] : pieces) {
    visit({&spread[block], static_cast<size_t>(piece->offset), static_cast<size_t>(piece->size),
           piece->ordinal},
          piece->live, piece->arrival);
  }
}

}  // namespace millrace::runtime
