// Reading by key, a block of lines at a time. Each round finds the next key of every line, sorts
// the lines by it, and reads the values of each key in one loop. So nothing branches on a line's
// order.

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string_view>

#include "core/formats/json/container_blocks.h"
#include "core/formats/json/expected_value.h"
#include "core/formats/json/keyed_reader.h"

namespace millrace {
namespace {

template <typename T>
using PerLine = std::array<T, LineBlocks::kMostLines>;

// It stands for a key's code in a line that is a miss, and sorts last.
constexpr int kNoKey = 63;

// The key after the mark at `p`. It is empty unless it is a plain string.
std::string_view KeyAfter(const char* p) {
  const char* const start = SkipFewSpaces(p + 1) + 1;
  if (ABSL_PREDICT_FALSE(start[-1] != '"')) return {p, p};
  const char* const end = JsonScanner::NextStringStop(start);
  return {start, ABSL_PREDICT_TRUE(*end == '"') ? end : start};
}

// Moves each line on to the value of its key, or else empties the key.
[[gnu::flatten]] ABSL_ATTRIBUTE_NOINLINE void ReadKeys(LineCursors cursors,
                                                       std::string_view* keys) {
  for (size_t i = 0; i < cursors.size(); ++i) keys[i] = KeyAfter(cursors[i].p);
  for (size_t i = 0; i < cursors.size(); ++i) {
    const char* const after_key = keys[i].data() + keys[i].size() + 1;
    cursors[i].p = AfterNearMark(':', after_key);
    if (ABSL_PREDICT_FALSE(cursors[i].p == nullptr)) keys[i] = {};
  }
}

// Gives a bit for each code that occurs.
template <typename Find>
[[gnu::flatten]] ABSL_ATTRIBUTE_NOINLINE uint64_t FindEach(std::span<const std::string_view> keys,
                                                           char* codes, Find find) {
  uint64_t found = 0;
  for (const std::string_view key : keys) {
    const uint32_t code = ABSL_PREDICT_TRUE(!key.empty()) ? find(key) : kNoKey;
    found |= uint64_t{1} << code;
    *codes++ = static_cast<char>(code);
  }
  return found;
}

uint64_t FindCodes(const StringDictionary& known, std::span<const std::string_view> keys,
                   char* codes) {
  const StringDictionary::Finder finder = *known.finder();
  if (!known.has_only_words())
    return FindEach(keys, codes, [finder](std::string_view key) { return finder.Find<true>(key); });
  return FindEach(keys, codes, [finder](std::string_view key) {
    return key.size() <= sizeof(uint64_t) ? finder.FindWord(key) : kMissingCode;
  });
}

}  // namespace

// Each loop is short, so that the processor works on several lines at once. A counting sort is
// slower than these masks, as each of its stores waits for the one before.
void KeyedReader::SortByKey(const Member& object, LineCursors cursors, Counts& counts) {
  PerLine<std::string_view> keys;
  ReadKeys(cursors, keys.data());
  PerLine<char> codes;  // NOLINT(*-member-init)
  codes.fill(kNoKey + 1);
  uint64_t found = FindCodes(object.place->keys(), {keys.data(), cursors.size()}, codes.data());

  PerLine<LineCursor> unsorted;  // NOLINT(*-member-init)
  std::ranges::copy(cursors, unsorted.begin());
  uint64_t* const claims = claims_.data();
  for (LineCursor* out = cursors.data(); found != 0; found &= found - 1) {
    const int code = std::countr_zero(found);
    const auto has_code = [=](ByteProbe some) { return some.AnyOf(static_cast<char>(code)); };
    const uint64_t claim = code != kNoKey ? object.members[code].claim : 0;
    const LineCursor* const start = out;
    for (size_t first = 0; first < cursors.size(); first += kWideProbeBytes) {
      for (uint64_t bits = ProbeWidely(&codes[first], has_code); bits != 0; bits &= bits - 1) {
        const LineCursor line = unsorted[first + std::countr_zero(bits)];
        if (ABSL_PREDICT_FALSE((claims[line.row] & claim) != 0)) lines_.SetAside(line);
        claims[line.row] |= claim;
        *out++ = line;
      }
    }
    counts[code] = out - start;
  }
}

LineCursors KeyedReader::ReadObjects(const Member& object, LineCursors cursors, int depth) {
  return ReadContainers(lines_, cursors, '}', [&](LineCursors open) {
    Counts counts{};
    SortByKey(object, open, counts);
    LineCursors read = open.first(0);
    for (size_t code = 0; code < object.members.size(); ++code) {
      if (counts[code] == 0) continue;
      read = Join(read, ReadValues(object.members[code], open.first(counts[code]), depth + 1));
      open = open.subspan(counts[code]);
    }
    lines_.SetAside(open);
    return read;
  });
}

LineCursors KeyedReader::ReadValues(const Member& member, LineCursors cursors, int depth) {
  const auto read_alike = [&](LineCursors some) { return ReadAlike(member, some, depth); };
  if (member.cell != nullptr) return read_alike(cursors);
  if (member.place == nullptr && !member.is_novel) {
    const auto is_string = [](const char* p) { return *p == '"'; };
    return lines_.ReadEither(cursors, is_string, read_alike, read_alike);
  }
  if (member.members.size() <= 1) {
    lines_.SetAside(cursors);
    return cursors.first(0);
  }
  const auto has_members = [](const char* p) { return (*p == '{') & (p[1] != '}'); };
  const auto read_members = [&](LineCursors some) { return ReadObjects(member, some, depth); };
  const auto skip_empty = [&](LineCursors some) {
    return lines_.Advance(some, ExpectedValue().Usual("null"), [&](const char* p, size_t /*row*/) {
      return *p == '{' || *p == 'n' ? scanner_.SkipValue(p, depth) : nullptr;
    });
  };
  return lines_.ReadEither(cursors, has_members, read_members, skip_empty);
}

LineCursors KeyedReader::ReadAlike(const Member& member, LineCursors cursors, int depth) {
  const ExpectedValue expected(member.place, cursors.front().p, values_);
  if (expected.is_unwanted_array()) return SkipArrays(lines_, cursors, depth, values_);
  const Cell* const cell = member.cell;
  return lines_.Advance(cursors, expected.Usual(""), [&](const char* p, size_t row) {
    if (const char* end = expected.Read(p, row, scanner_)) return end;
    const bool is_observed = cell != nullptr && cell->observer != nullptr && *p != 'n';
    return is_observed ? nullptr : values_.ReadAll(member.place, p, depth, row);
  });
}

void KeyedReader::ReadBlock(LineCursors cursors) {
  std::fill_n(claims_.data() + rows_.row(), cursors.size(), 0);
  const size_t objects = LineBlocks::Partition(cursors, [](const char* p) { return *p == '{'; });
  lines_.SetAside(cursors.subspan(objects));

  const uint64_t columns = ~uint64_t{0} >> (kMostPlaces - rows_.columns());
  for (const auto [p, row] : ReadObjects(root_, cursors.first(objects), 0)) {
    const bool is_unmatched = (claims_[row] & columns) == 0 && values_.needs_match();
    if (p[*p == '\r'] != '\n' || is_unmatched) lines_.SetAside(LineCursor{p, row});
    for (uint64_t absent = columns & ~claims_[row]; absent != 0; absent &= absent - 1)
      rows_.cell(std::countr_zero(absent)).SetMissing(row);
  }
}

const char* KeyedReader::ReadLines(const char* p, const char* end) {
  if (places_ > kMostPlaces || keys_ >= kNoKey || root_.members.size() <= 1) return p;
  claims_.resize(kBatchRows);
  return lines_.Read(
      p, end, [&](LineCursors cursors) { ReadBlock(cursors); },
      [&](const char* line, size_t row) -> const char* {
        const char* const after = ReadRecord(line, row);
        if (after == nullptr) return nullptr;
        const char* const line_end = after + (*after == '\r');
        return *line_end == '\n' ? line_end + 1 : nullptr;
      });
}

}  // namespace millrace
