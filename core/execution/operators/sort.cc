#include "core/execution/operators/sort.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <string_view>

namespace millrace {
namespace {

uint64_t TextPrefix(std::string_view text) {
  return __builtin_bswap64(ShortWord(text.substr(0, 8)));
}

// Sorts by one key after another, the least significant first, each time keeping the order of ties.
// A key that is in order already, as times mostly are, costs one look.
class RadixSort {
 public:
  explicit RadixSort(size_t rows) : entries_(rows) {
    for (uint32_t row = 0; row < rows; ++row) entries_[row].row = row;
  }

  void By(const Column& column, SortKey key) {
    const uint64_t flip = key.descending ? UINT64_MAX : 0;
    constexpr uint64_t kSignBit = uint64_t{1} << 63;
    switch (column.physical) {
      case PhysicalType::kFloat64:
        ByWord(column, [&](uint32_t row) { return OrderedBits(column.numbers[row]) ^ flip; });
        break;
      case PhysicalType::kInt64:
        ByWord(column, [&](uint32_t row) { return column.integers[row] ^ kSignBit ^ flip; });
        break;
      case PhysicalType::kInt128:
        for (const int shift : {0, 64}) {
          ByWord(column, [&](uint32_t row) {
            return static_cast<uint64_t>(column.huge_integers[row] >> shift) ^
                   kSignBit * (shift / 64) ^ flip;
          });
        }
        break;
      case PhysicalType::kString: {
        const std::vector<uint32_t> ranks = RankLabels(*column.labels);
        ByWord(column, [&](uint32_t row) { return ranks[column.codes[row]] ^ flip; });
      }
    }
    if (!has_nulls_) return;
    for (Entry& entry : entries_) entry.word = column.Has(entry.row) == key.nulls_first;
    Sort();
  }

  std::vector<uint32_t> First(size_t count) const {
    std::vector<uint32_t> rows(count);
    std::ranges::transform(std::span(entries_).first(count), rows.begin(), &Entry::row);
    return rows;
  }

 private:
  struct Entry {
    uint64_t word;
    uint32_t row;
  };

  // Many codes may have one text, so each text is found by its hash and sorted only once.
  static std::vector<uint32_t> RankLabels(const StringDictionary& labels) {
    StringDictionary distinct;
    std::vector<uint32_t> ranks(labels.size());
    for (uint32_t code = 1; code < ranks.size(); ++code)
      ranks[code] = distinct.Intern(labels[code]);
    std::vector<Entry> texts;
    for (uint32_t code = 1; code < distinct.size(); ++code)
      texts.push_back({TextPrefix(distinct[code]), code});
    std::ranges::sort(texts, [&](const Entry& a, const Entry& b) {
      return a.word != b.word ? a.word < b.word : distinct[a.row] < distinct[b.row];
    });
    std::vector<uint32_t> of_distinct(distinct.size());
    for (uint32_t rank = 0; rank < texts.size(); ++rank) of_distinct[texts[rank].row] = rank;
    for (uint32_t& rank : ranks) rank = of_distinct[rank];
    return ranks;
  }

  // Nulls all take the word of some value, so that they tie and do not widen the range.
  template <typename Word>
  void ByWord(const Column& column, Word word_of) {
    const auto some =
        std::ranges::find_if(entries_, [&](Entry each) { return column.Has(each.row); });
    has_nulls_ = false;
    if (some == entries_.end()) return;
    const uint64_t of_nulls = word_of(some->row);
    for (Entry& entry : entries_) {
      const bool has_value = column.Has(entry.row);
      entry.word = has_value ? word_of(entry.row) : of_nulls;
      has_nulls_ |= !has_value;
    }
    Sort();
  }

  // It goes over only the bits in which the words differ.
  void Sort() {
    if (std::ranges::is_sorted(entries_, {}, &Entry::word)) return;
    const uint64_t least = std::ranges::min(entries_, {}, &Entry::word).word;
    uint64_t differing = 0;
    for (Entry& entry : entries_) differing |= entry.word -= least;
    const int digit_bits = entries_.size() < 4096 ? 8 : 11;
    std::vector<uint32_t> starts(size_t{1} << digit_bits);
    spare_.resize(entries_.size());
    for (int shift = std::countr_zero(differing); shift < std::bit_width(differing);
         shift += digit_bits) {
      const auto digit_of = [&](const Entry& entry) {
        return (entry.word >> shift) & (starts.size() - 1);
      };
      std::ranges::fill(starts, 0);
      for (const Entry& entry : entries_) ++starts[digit_of(entry)];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), uint32_t{0});
      for (const Entry& entry : entries_) spare_[starts[digit_of(entry)]++] = entry;
      entries_.swap(spare_);
    }
  }

  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
  bool has_nulls_ = false;
};

// For a few rows of many. Most comparisons are settled by the first key's prefix, which is at hand.
std::vector<uint32_t> SelectRows(const RecordBatch& frame, std::span<const SortKey> keys,
                                 size_t count) {
  struct Entry {
    uint64_t prefix;
    uint32_t row;
  };
  std::vector<Vector> columns;
  for (const SortKey& key : keys) columns.push_back(frame.columns[key.column]->From(0));
  std::vector<Entry> entries(frame.rows());
  for (uint32_t row = 0; row < entries.size(); ++row)
    entries[row] = {SortPrefix(columns[0], row, keys[0]), row};
  const auto before = [&](const Entry& a, const Entry& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const auto order = CompareRows(columns[i], a.row, b.row, keys[i]); order != 0)
        return order < 0;
    }
    return a.row < b.row;
  };
  const auto cut = entries.begin() + static_cast<ptrdiff_t>(count);
  std::nth_element(entries.begin(), cut, entries.end(), before);
  std::sort(entries.begin(), cut, before);
  std::vector<uint32_t> rows(count);
  std::transform(entries.begin(), cut, rows.begin(), [](const Entry& entry) { return entry.row; });
  return rows;
}

}  // namespace

std::strong_ordering CompareRows(const Vector& values, uint32_t a, uint32_t b, SortKey key) {
  if (values.is_float() || !values.Has(a) || !values.Has(b)) {
    if (values.Has(a) != values.Has(b))
      return (values.Has(a) == key.nulls_first) <=> (values.Has(b) == key.nulls_first);
    return SortPrefix(values, a, key) <=> SortPrefix(values, b, key);
  }
  if (key.descending) std::swap(a, b);
  if (values.is_string()) return values.StringAt(a) <=> values.StringAt(b);
  return values.IntegerAt(a) <=> values.IntegerAt(b);
}

uint64_t SortPrefix(const Vector& values, size_t row, SortKey key) {
  if (!values.Has(row)) return key.nulls_first ? 0 : UINT64_MAX;
  uint64_t prefix = 0;
  if (values.is_string()) {
    // Plus one, so that no string looks missing.
    prefix = TextPrefix(*values.StringAt(row)) + 1;
  } else if (values.is_integer()) {
    prefix = static_cast<uint64_t>(
        std::clamp<Int128>(values.IntegerAt(row), INT64_MIN + 1, INT64_MAX - 1) - INT64_MIN);
  } else {
    prefix = OrderedBits(values.numbers[row]);
  }
  return key.descending ? ~prefix : prefix;
}

std::vector<uint32_t> SortRows(const RecordBatch& frame, std::span<const SortKey> keys,
                               uint64_t limit) {
  const size_t rows = frame.rows();
  if (!keys.empty() && limit < rows / 2) return SelectRows(frame, keys, static_cast<size_t>(limit));
  RadixSort sort(rows);
  for (const SortKey& key : std::views::reverse(keys)) sort.By(*frame.columns[key.column], key);
  return sort.First(static_cast<size_t>(std::min<uint64_t>(limit, rows)));
}

}  // namespace millrace
