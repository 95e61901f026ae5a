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
      case Action::kNumber: end = ReadBareNumber(p, *step->cell, row); break;
      case Action::kQuotedNumber: end = ReadQuotedNumber(p, *step->cell, row); break;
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
      end = values_.Read(step->place, p, step->depth, row);
      if (end == nullptr) return nullptr;
    }
    p = end;
  }
}

const char* LayoutTree::ReadRecords(const char* p, const char* limit) {
  if (first_ == nullptr) return p;
  int64_t hits = 0;
  for (; p < limit; ++hits) {
    values_.found = false;
    const char* end = ReadRecord(p, rows_.row());
    if (end == nullptr) break;
    rows_.Commit();
    p = end;
  }
  debt_ = std::max<int64_t>(0, debt_ - (2 * hits));
  return p;
}

}  // namespace millrace
