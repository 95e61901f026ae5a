// Reading by layout. layout_learning.cc builds the tree.

#include "core/decode/layout_tree.h"

#include <algorithm>

#include "absl/base/optimization.h"
#include "core/base/number_text.h"
#include "core/decode/json_cell.h"

namespace millrace {
namespace {

// Each of these returns the end of the usual form of its value, or null.

const char* AfterQuote(const char* end) {
  return end != nullptr && *end == '"' ? end + 1 : nullptr;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadString(const char* p, const Cell& cell,
                                                           size_t row) {
  if (*p++ != '"') return nullptr;
  const char* end = JsonScanner::NextStringStop(p);
  if (*end != '"' || end == p) return nullptr;
  cell.SetPaddedString(row, {p, end});
  return end + 1;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* SkipInteger(const char* p) {
  const char* end = p + std::countr_one(ByteProbe(p).Digits());
  const bool plain = end != p && (*p != '0' || end == p + 1) && (*end == ',' || *end == '}');
  return plain ? end : nullptr;
}

}  // namespace

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* LayoutTree::ReadRecord(const char* p, size_t row) {
  for (const Step* step = first_;; step = step->next) {
    const ByteProbe bytes(p);
    while (ABSL_PREDICT_FALSE(
        (bytes.Differences(ByteProbe(step->literal.data())) & step->literal_mask) != 0)) {
      step = step->alternative;
      if (step == nullptr) return nullptr;
    }
    p += step->literal_size;

    Cell* const cell = step->cell;
    const char* end = nullptr;
    switch (step->action) {
      case Action::kNothing: continue;
      case Action::kNumber:
        end = ReadPlainNumber(p, '.', cell->unit_shift, cell->numbers[row]);
        break;
      case Action::kQuotedNumber:
        if (*p == '"')
          end = AfterQuote(ReadPlainNumber(p + 1, '.', cell->unit_shift, cell->numbers[row]));
        break;
      case Action::kIsoTime:
        if (*p == '"') end = AfterQuote(cell->iso_times.Read(p + 1, cell->numbers[row]));
        break;
      case Action::kString: end = ReadString(p, *cell, row); break;
      case Action::kSkipString:
        if (*p == '"') end = scanner_.SkipString(p);
        break;
      case Action::kSkipInteger: end = SkipInteger(p); break;
      case Action::kAnyValue: break;
      case Action::kEnd:
        for (const Cell* absent : step->absent) absent->SetMissing(row);
        return step->surely_matched || found_value_ ? p : nullptr;
    }
    if (ABSL_PREDICT_FALSE(end == nullptr)) {
      end = ReadAnyValue(*step, p, row);
      if (end == nullptr) return nullptr;
    }
    p = end;
  }
}

const char* LayoutTree::ReadAnyValue(const Step& step, const char* p, size_t row) {
  p = scanner_.SkipSpace(p);
  if (step.place == nullptr) return scanner_.SkipValue(p, step.depth);
  p = step.place->Read(scanner_, p, step.depth);
  if (p == nullptr) return nullptr;
  for (const PathNode* place : step.place->wanted_places()) {
    found_value_ |= !place->token.absent();
    for (const uint32_t column : place->columns) {
      if (!StoreToken(*place, rows_.cell(column), row, scratch_)) return nullptr;
    }
  }
  return p;
}

const char* LayoutTree::ReadRecords(const char* p, const char* limit) {
  if (first_ == nullptr) return p;
  int64_t hits = 0;
  for (; p < limit; ++hits) {
    found_value_ = false;
    const char* end = ReadRecord(p, rows_.row());
    if (end == nullptr) break;
    rows_.Commit();
    p = end;
  }
  debt_ = std::max<int64_t>(0, debt_ - (2 * hits));
  return p;
}

}  // namespace millrace
