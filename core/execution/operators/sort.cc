#include "core/execution/operators/sort.h"

#include <algorithm>
#include <string_view>

namespace millrace {
namespace {

constexpr uint64_t kMissingPrefix = UINT64_MAX;

// An integer for each row that never sorts against the row's value. For a
// number it is exact, for an integer exact but near the ends of 64 bits, and for a string it is the
// first eight bytes.
uint64_t Prefix(const Column& column, uint32_t row, bool descending) {
  uint64_t prefix = 0;
  if (column.is_string()) {
    if (column.codes[row] == kMissingCode) return kMissingPrefix;
    // Plus one, so that no descending string looks missing.
    prefix = __builtin_bswap64(ShortWord((*column.labels)[column.codes[row]].substr(0, 8))) + 1;
  } else if (column.is_integer()) {
    if (!column.Has(row)) return kMissingPrefix;
    prefix = static_cast<uint64_t>(
        std::clamp<Int128>(column.IntegerAt(row), INT64_MIN + 1, INT64_MAX - 1) - INT64_MIN);
  } else {
    if (IsMissing(column.numbers[row])) return kMissingPrefix;
    prefix = OrderedBits(column.numbers[row]);
  }
  return descending ? ~prefix : prefix;
}

int CompareRows(const Column& column, uint32_t a, uint32_t b, bool descending) {
  if (!column.is_float() && column.Has(a) && column.Has(b)) {
    if (descending) std::swap(a, b);
    if (column.is_string()) return column.Text(a).compare(column.Text(b));
    return (column.IntegerAt(a) > column.IntegerAt(b)) -
           (column.IntegerAt(a) < column.IntegerAt(b));
  }
  const uint64_t left = Prefix(column, a, descending);
  const uint64_t right = Prefix(column, b, descending);
  return (left > right) - (left < right);
}

}  // namespace

void SortRows(const RecordBatch& frame, std::span<const SortKey> keys, uint64_t limit,
              std::vector<uint32_t>& rows) {
  const auto kept = static_cast<size_t>(std::min<uint64_t>(limit, rows.size()));
  if (keys.empty()) {
    rows.resize(kept);
    return;
  }

  // Most comparisons are settled by the first key's prefix, which lies at hand.
  struct Entry {
    uint64_t prefix;
    uint32_t row;
  };
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const uint32_t row : rows) {
    entries.push_back({Prefix(*frame.columns[keys[0].column], row, keys[0].descending), row});
  }
  const auto break_tie = [&](uint32_t a, uint32_t b) {
    for (const SortKey& key : keys) {
      if (const int order = CompareRows(*frame.columns[key.column], a, b, key.descending))
        return order < 0;
    }
    return a < b;
  };
  const auto before = [&](const Entry& a, const Entry& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : break_tie(a.row, b.row);
  };
  const auto cut = entries.begin() + static_cast<ptrdiff_t>(kept);
  std::nth_element(entries.begin(), cut, entries.end(), before);
  std::sort(entries.begin(), cut, before);
  rows.resize(kept);
  std::transform(entries.begin(), cut, rows.begin(), [](const Entry& entry) { return entry.row; });
}

}  // namespace millrace
