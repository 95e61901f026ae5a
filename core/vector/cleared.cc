#include "core/vector/cleared.h"

namespace millrace {
namespace {

// These are stored in journals. The number is also too low to be taken for a time, and the text
// starts with a noncharacter.
constexpr double kClearedNumber = -0x1.C1EA4ED5A17B3p1023;
constexpr int64_t kClearedInteger = -0x7C1EA4ED5A17B3C9;
constexpr std::string_view kClearedText = "\uFFFFcleared";

bool IsCleared(const Column& column, size_t row) {
  if (column.is_float()) return column.numbers[row] == kClearedNumber;
  return column.is_string() ? column.Text(row) == kClearedText
                            : column.IntegerAt(row) == kClearedInteger;
}

}  // namespace

void MarkCleared(Column& column, size_t row) {
  switch (column.physical) {
    case PhysicalType::kFloat64: column.numbers[row] = kClearedNumber; return;
    case PhysicalType::kString: column.codes[row] = column.labels->Intern(kClearedText); return;
    case PhysicalType::kInt64: column.integers[row] = kClearedInteger; break;
    case PhysicalType::kInt128: column.huge_integers[row] = kClearedInteger;
  }
  if (!column.nulls.empty()) column.nulls[row] = 0;
}

Mask UnmarkCleared(Column& column, size_t offset, size_t size) {
  const Mask cleared =
      Mask::Where(size, [&](size_t row) { return IsCleared(column, offset + row); });
  cleared.ForEach([&](size_t row) { column.SetMissing(offset + row); });
  return cleared;
}

}  // namespace millrace
