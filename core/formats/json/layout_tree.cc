// Reading by layout. layout_learning.cc builds the tree.

#include "core/formats/json/layout_tree.h"

#include <algorithm>

#include "absl/base/optimization.h"

namespace millrace {
namespace {

// Each of these returns the end of the usual form of its value, or null.

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* SkipInteger(const char* p) {
  const char* end = p + std::countr_zero(static_cast<uint16_t>(ByteProbe(p).NonDigits()));
  const bool plain = end != p && (*p != '0' || end == p + 1) && (*end == ',' || *end == '}');
  return plain ? end : nullptr;
}

// Nothing branches on which of the two it is.
const char* SkipBool(const char* p) {
  const bool is_false = *p == 'f';
  const bool spelt = LoadAs<uint32_t>(p + is_false) == LoadAs<uint32_t>(&"truealse"[4 * is_false]);
  return spelt ? p + 4 + is_false : nullptr;
}

}  // namespace

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* LayoutTree::ReadRecord(const char* p, size_t row) {
  for (const Step* step = first_;; step = step->next) {
    const ByteProbe bytes(p);
    while (ABSL_PREDICT_FALSE(
        (~bytes.Matches(ByteProbe(step->literal.data())) & step->literal_mask) != 0)) {
      step = step->alternative;
      if (step == nullptr) return nullptr;
    }
    p += step->literal_size;

    const char* end = nullptr;
    switch (step->action) {
      case Action::kNothing: continue;
      case Action::kNumber: end = ReadPlainNumber(p, '.', step->cell->numbers[row]); break;
      case Action::kQuotedNumber:
        if (*p == '"') end = AfterQuote(ReadPlainNumber(p + 1, '.', step->cell->numbers[row]));
        break;
      case Action::kEpoch: end = ReadBareNumber(p, *step->cell, row); break;
      case Action::kQuotedEpoch: end = ReadQuotedNumber(p, *step->cell, row); break;
      case Action::kInteger: end = ReadJsonInteger(p, *step->cell, row); break;
      case Action::kIsoTime: end = ReadIsoTime(p, *step->cell, row); break;
      case Action::kString: end = ReadPlainString(p, *step->cell, row); break;
      case Action::kSkipString:
        if (*p == '"') end = scanner_.SkipString(p);
        break;
      case Action::kSkipInteger: end = SkipInteger(p); break;
      case Action::kSkipBool: end = SkipBool(p); break;
      case Action::kAnyValue: break;
      case Action::kEnd:
        for (const Cell* absent : step->absent) absent->SetMissing(row);
        return step->surely_matched || values_.found ? p : nullptr;
    }
    if (ABSL_PREDICT_FALSE(end == nullptr)) {
      if (step->starts_array && *scanner_.SkipSpace(p) == '{') return nullptr;
      end = values_.ReadAll(step->place, p, step->depth, row);
      if (end == nullptr) return nullptr;
    }
    p = end;
  }
}

const char* LayoutTree::ReadRecords(const char* p, const char* limit) {
  if (first_ == nullptr) return p;
  const size_t first_row = rows_.row();
  int64_t hits = 0;
  for (; p < limit; ++hits) {
    values_.found = false;
    const char* end = ReadRecord(p, rows_.row());
    if (end == nullptr) break;
    rows_.Commit();
    p = end;
  }
  values_.filler.Spoil(first_row, hits + 1);
  debt_ = std::max<int64_t>(0, debt_ - (2 * hits));
  return p;
}

const char* LayoutTree::ReadListLine(const char* p) {
  if (first_ == nullptr) return nullptr;
  size_t count = 0;
  do {
    p = scanner_.SkipSpace(p + 1);
    if (*p != '{' || count == rows_.room()) return nullptr;
    const size_t row = rows_.row() + count++;
    values_.filler.Spoil(row, 1);
    values_.found = false;
    p = ReadRecord(p, row);
    if (p == nullptr) return nullptr;
    p = scanner_.SkipSpace(p);
  } while (*p == ',');
  if (*p != ']') return nullptr;
  p = scanner_.SkipSpace(p + 1);
  if (*p != '\n') return nullptr;
  rows_.Commit(count);
  debt_ = std::max<int64_t>(0, debt_ - (2 * static_cast<int64_t>(count)));
  return p + 1;
}

}  // namespace millrace
