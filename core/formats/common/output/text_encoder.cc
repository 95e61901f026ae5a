#include "core/formats/common/output/text_encoder.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/base/json.h"
#include "core/base/text/number_text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_format.h"

namespace millrace {
namespace {

// With an exponent only where the magnitude is tiny, or `plain_below` or more.
std::string SpellNumber(double number, double plain_below) {
  if (std::isinf(number)) return number > 0 ? "1e999" : "-1e999";
  const double magnitude = std::abs(number);
  const bool plain = magnitude == 0 || (magnitude >= 1e-6 && magnitude < plain_below);
  std::array<char, 48> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number,
                        plain ? std::chars_format::fixed : std::chars_format::scientific)
              .ptr};
}

}  // namespace

std::string FormatNumber(double number) { return SpellNumber(number, 1e21); }

std::string FormatDate(double ms, const TimeZone& zone) {
  // ISO 8601 cannot write the offsets with seconds that some zones once had.
  const bool is_local = !zone.is_utc() && std::fmod(zone.OffsetAt(ms), kMinuteMs) == 0;
  const std::string text =
      is_local ? FormatTime(ms, "%FT%T%E%:z", zone) : FormatTime(ms, "%FT%T%EZ", {});
  return text.empty() ? FormatNumber(ms) : text;
}

std::string FormatValue(const Column& column, size_t row, Type type, const TimeZone& zone) {
  if (column.is_integer()) return FormatInteger(column.IntegerAt(row));
  const double value = column.numbers[row];
  if (type == Type::kBool) return value != 0 ? "true" : "false";
  return type == Type::kDate ? FormatDate(value, zone) : FormatNumber(value);
}

JsonRowWriter::JsonRowWriter(const Schema& schema, bool marks_floats)
    : types_(schema.types()), marks_floats_(marks_floats) {
  for (const std::string& name : schema.names())
    keys_.push_back(absl::StrCat(keys_.empty() ? "" : ",", Json(name).Write(), ":"));
}

void JsonRowWriter::Append(const RecordBatch& rows, size_t row, size_t columns,
                           std::string& text) const {
  text += '{';
  for (size_t i = 0; i < std::min(columns, keys_.size()); ++i) {
    const Column& column = *rows.columns[i];
    text += keys_[i];
    if (!column.Has(row)) {
      text += "null";
    } else if (column.is_string()) {
      AppendJsonString(column.Text(row), text);
    } else if (IsNumberOrDate(types_[i])) {
      const double number = column.numbers[row];
      text += marks_floats_ ? SpellNumber(number, 0x1p53) : FormatNumber(number);
    } else {
      text += FormatValue(column, row, types_[i]);
    }
  }
  text += '}';
}

std::vector<std::string> JsonRows(const Schema& schema, const RecordBatch& rows, size_t columns) {
  const JsonRowWriter writer(schema, /*marks_floats=*/true);
  std::vector<std::string> objects(rows.rows());
  for (size_t row = 0; row < objects.size(); ++row) writer.Append(rows, row, columns, objects[row]);
  return objects;
}

}  // namespace millrace
