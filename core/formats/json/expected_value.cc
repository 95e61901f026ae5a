#include "core/formats/json/expected_value.h"

#include <array>

#include "core/base/text/number_text.h"

namespace millrace {
namespace {

constexpr auto kAnyByte = [] {
  std::array<bool, 256> all{};
  all.fill(true);
  return all;
}();

}  // namespace

ExpectedValue::ExpectedValue(const PathNode* place, const char* sample, JsonValues& values)
    : form_(Form::kAny) {
  if (place == nullptr) {
    form_ = FormOfUnwanted(sample);
  } else if (place->is_one_column()) {
    cell_ = &values.rows.cell(place->columns.front());
    form_ = FormOf(*cell_, sample, values);
  }
}

ExpectedValue::Form ExpectedValue::FormOfUnwanted(const char* sample) {
  if (*sample == '"') return Form::kUnwantedString;
  if (*sample == 't' || *sample == 'f') return Form::kUnwantedBool;
  if (*sample == '[') return Form::kUnwantedArray;
  if (SkipUsualInteger(sample) != nullptr) return Form::kUnwantedInteger;
  return IsDigit(*sample) || *sample == '-' ? Form::kUnwantedNumber : Form::kAny;
}

ExpectedValue::Form ExpectedValue::FormOf(const Cell& cell, const char* sample,
                                          const JsonValues& values) {
  const bool quoted = *sample == '"';
  if (cell.form == Cell::Form::kString) return Form::kString;
  if (cell.form == Cell::Form::kInteger) return quoted ? Form::kQuotedInteger : Form::kInteger;
  if (cell.form == Cell::Form::kOther) return Form::kAny;
  const bool is_date = cell.form == Cell::Form::kDate;
  if (!quoted) return is_date ? Form::kEpoch : Form::kNumber;
  if (LooksLikeIsoTime(sample, cell)) return Form::kIsoTime;
  if (!values.ReadsQuotedPoint(cell)) return Form::kAny;
  return is_date ? Form::kQuotedEpoch : Form::kQuotedNumber;
}

UsualValue ExpectedValue::Usual(std::string_view before) const {
  using enum UsualValue::Kind;
  UsualValue value{.kind = kCell, .cell = cell_, .starts_text = &kAnyByte};
  value.SetStops('"', '\\');
  switch (form_) {
    case Form::kNone: value.kind = kNone; break;
    case Form::kIsoTime: value.kind = kIsoTime; break;
    case Form::kUnwantedString: value.kind = kUnwantedJsonText; break;
    case Form::kUnwantedInteger: value.kind = kUnwantedInteger; break;
    case Form::kUnwantedNumber: value.kind = kUnwantedNumber; break;
    case Form::kUnwantedBool: value.kind = kUnwantedBool; break;
    case Form::kUnwantedArray:
    case Form::kAny: return {};
    default: break;
  }
  value.AppendBefore(before);
  if (form_ >= Form::kQuotedNumber) {
    value.AppendBefore("\"");
    value.AppendAfter('"');
  }
  return value;
}

}  // namespace millrace
