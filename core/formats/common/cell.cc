#include "core/formats/common/cell.h"

#include "absl/strings/ascii.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

Cell::Form FormOf(const ColumnSpec& column) {
  if (IsString(column.type)) return Cell::Form::kString;
  if (column.type == Type::kInteger) return Cell::Form::kInteger;
  if (column.type == Type::kBool || column.type == Type::kHugeInt || !column.pattern.empty() ||
      !column.zone.is_utc())
    return Cell::Form::kOther;
  return column.type == Type::kDate ? Cell::Form::kDate : Cell::Form::kNumber;
}

bool StoreText(const Cell& cell, size_t row, std::string_view text, char decimal) {
  if (cell.labels != nullptr) {
    cell.codes[row] = cell.AddLabel(text);
    return true;
  }
  if (cell.spec->type == Type::kInteger) {
    const std::optional<ExactInteger> integer = ReadInteger(text, *cell.spec, decimal);
    cell.SetInteger(row, integer.value_or(ExactInteger{}));
    return integer.has_value();
  }
  if (cell.spec->type == Type::kHugeInt) {
    const std::optional<Int128> integer = ReadHugeInteger(text, *cell.spec, decimal);
    cell.SetHugeInteger(row, integer);
    return integer || SpellsMissing(absl::StripAsciiWhitespace(text));
  }
  const std::optional<double> value = ReadValue(text, *cell.spec, decimal);
  cell.numbers[row] = value.value_or(kMissing);
  return value.has_value();
}

}  // namespace

Cell Cell::Create(const ColumnSpec& spec, Column& column) {
  const DateUnit unit = spec.type == Type::kDate ? spec.unit : DateUnit::kMilliseconds;
  return {.numbers = column.numbers.data(),
          .codes = column.codes.data(),
          .labels = column.labels.get(),
          .interns = spec.type == Type::kCategory,
          .form = FormOf(spec),
          .finds_unit = unit == DateUnit::kAuto,
          .rescales = unit != DateUnit::kAuto && unit != DateUnit::kMilliseconds,
          .spec = &spec,
          .integers = column.integers.data(),
          .huge_integers = column.huge_integers.data(),
          .nulls = column.nulls.data()};
}

const char* Cell::SetRescaledDate(size_t row, const char* p, char point) const {
  DecimalNumber number;
  const char* end = ReadPlainDigits(p, point, number);
  if (end == nullptr) return nullptr;
  numbers[row] = DateFromDigits(number, spec->unit);
  if (finds_unit) rescales = !number.is_short() || !IsPlainlyMilliseconds(number.ToDouble());
  return end;
}

bool Cell::SetText(size_t row, std::string_view text, char decimal) const {
  const bool readable = StoreText(*this, row, text, decimal);
  if (observer != nullptr) observer->Observe(text, decimal, readable);
  return readable;
}

}  // namespace millrace
