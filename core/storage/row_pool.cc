#include "core/storage/row_pool.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

template <typename T>
void Scatter(const T* values, const RowPool::Moves& moves, std::vector<T>& out) {
  if (out.empty()) return;
  for (size_t i = 0; i < moves.rows.size(); ++i)
    out[moves.slots[i]] = values != nullptr ? values[moves.rows[i]] : T();
}

}  // namespace

RowPool::RowPool(std::span<const Type> types) : rows_(types), recoded_(types.size()) {
  for (const auto& column : rows_.columns) column->Resize(kNullSlot + 1);
}

void RowPool::Write(size_t column, const Vector& values, const Moves& moves) {
  if (moves.slots.empty()) return;
  Column& out = *rows_.columns[column];
  if (const size_t last = std::ranges::max(moves.slots); last >= out.size()) out.Resize(last + 1);
  if (out.is_string()) return WriteStrings(column, values, moves);
  Scatter(values.numbers, moves, out.numbers);
  Scatter(values.integers, moves, out.integers);
  Scatter(values.huge_integers, moves, out.huge_integers);
  Scatter(values.nulls, moves, out.nulls);
}

void RowPool::Write(const Batch& batch, std::span<const uint32_t> sources, const Moves& moves) {
  for (size_t i = 0; i < sources.size(); ++i) Write(i, batch.column(sources[i]), moves);
}

void RowPool::WriteStrings(size_t column, const Vector& values, const Moves& moves) {
  constexpr size_t kSpareLabels = 64;
  Column& out = *rows_.columns[column];
  uint32_t* const recoded = recoded_[column].Blank(values.labels);
  for (size_t i = 0; i < moves.rows.size(); ++i) {
    const uint32_t code = values.codes[moves.rows[i]];
    if (code != kMissingCode && recoded[code] == kMissingCode)
      recoded[code] = out.labels->Intern((*values.labels)[code]);
    out.codes[moves.slots[i]] = recoded[code];
  }
  if (out.labels->size() > (2 * out.size()) + kSpareLabels) DropUnusedLabels(column);
}

void RowPool::DropUnusedLabels(size_t column) {
  Column& out = *rows_.columns[column];
  const std::shared_ptr<StringDictionary> old =
      std::exchange(out.labels, std::make_shared<StringDictionary>());
  for (uint32_t& code : out.codes) {
    if (code != kMissingCode) code = out.labels->Intern((*old)[code]);
  }
  recoded_[column].Reset();
}

}  // namespace millrace
