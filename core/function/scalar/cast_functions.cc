// SQL's casts. Each that can fail ends with the name of its type and with whether it is to give
// null instead, as TRY_CAST does.

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_format.h"
#include "core/base/time/time_text.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

std::string SpellValue(const Scalar& value) {
  if (value.text) return Quoted(*value.text);
  return value.integer ? FormatInteger(*value.integer) : ShortestDigits(value.number);
}

Scalar CannotCast(const RowArguments& in) {
  if (in.values.back().number > 0) return {};
  return in.Fail(BadInput(SpellValue(in.values[0]), " cannot be cast to ",
                          in.Text(in.values.size() - 2), "; TRY_CAST would give NULL"));
}

// Without padding, or underscores between its digits.
std::string BareNumber(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  std::string bare;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_inside = i > 0 && i + 1 < text.size() && IsDigit(text[i - 1]);
    if (text[i] != '_' || !is_inside || !IsDigit(text[i + 1])) bare += text[i];
  }
  return bare;
}

Scalar TextToDouble(const RowArguments& in) {
  const std::string text = BareNumber(in.Text(0));
  if (const std::optional<double> number = ParseNumber(text)) return {*number};
  const std::string word = absl::AsciiStrToLower(absl::StripPrefix(text, "-"));
  if (word == "inf" || word == "infinity") return {text[0] == '-' ? -kInfinity : kInfinity};
  return word == "nan" ? Scalar{} : CannotCast(in);
}

std::optional<Int128> WholeNumber(double whole) {
  return std::abs(whole) < 0x1p127 ? std::optional(static_cast<Int128>(whole)) : std::nullopt;
}

std::optional<Int128> TextToInteger(std::string_view written) {
  const std::string text = BareNumber(written);
  if (const std::optional<Int128> exact = ParseInteger(text)) return exact;
  if (uint64_t bits = 0; absl::StartsWithIgnoreCase(text, "0x"))
    return absl::SimpleHexAtoi(text, &bits) ? std::optional<Int128>(bits) : std::nullopt;
  return WholeNumber(std::round(ParseNumber(text).value_or(kMissing)));
}

// From any type, to one whose least and greatest values follow. A half goes to the even side.
Scalar ToIntegerInRange(const RowArguments& in) {
  const Scalar& value = in.values[0];
  std::optional<Int128> whole = value.integer;
  if (!whole)
    whole = value.text ? TextToInteger(*value.text) : WholeNumber(std::nearbyint(value.number));
  return whole && *whole >= in.Integer(1) && *whole <= in.Integer(2) ? Scalar{.integer = whole}
                                                                     : CannotCast(in);
}

Scalar RequireSmaller(const RowArguments& in) {
  return std::abs(in.values[0].number) < in.values[1].number ? in.values[0] : CannotCast(in);
}

Scalar RequireWhole(const RowArguments& in) {
  const double number = in.values[0].number;
  if (number == std::trunc(number) && std::abs(number) < 0x1p63)
    return {.integer = WholeNumber(number)};
  return in.Fail(BadInput(ShortestDigits(number),
                          " is not whole, and meets a column of integers that are too long for "
                          "DOUBLE; cast one of the two"));
}

Scalar TextToBool(const RowArguments& in) {
  const std::string word = absl::AsciiStrToLower(in.Text(0));
  if (IsAmong(word, "true t yes y 1")) return Truth(true);
  return IsAmong(word, "false f no n 0") ? Truth(false) : CannotCast(in);
}

template <bool kToInstant>
Scalar TextToTime(const RowArguments& in) {
  const std::optional<WrittenTime> time = WrittenTime::Read(in.Text(0));
  if (!time) return CannotCast(in);
  return {kToInstant ? time->Instant(in.zone) : time->Clock()};
}

// The second argument is what follows a whole number.
Scalar NumberToText(const RowArguments& in) {
  if (in.values[0].integer) return in.Keep(FormatInteger(in.Integer(0)));
  const std::string digits = ShortestDigits(in.values[0].number);
  if (digits.find_first_not_of("-.0123456789") != std::string::npos) return in.Keep(digits);
  // The second argument, such as ".00", pads its fraction.
  const size_t fraction = digits.size() - std::min(digits.find('.'), digits.size());
  return in.Keep(absl::StrCat(digits, absl::ClippedSubstr(in.Text(1), fraction)));
}

// From days and milliseconds.
Scalar IntervalToText(const RowArguments& in) {
  const double days = in.values[0].number;
  const double size = std::abs(in.values[1].number);
  std::string text;
  if (days != 0)
    absl::StrAppend(&text, ShortestDigits(days), std::abs(days) == 1 ? " day" : " days");
  if (size == 0 && days != 0) return in.Keep(text);
  const double hours = FloorDivide(size, kHourMs);
  return in.Keep(absl::StrCat(text, days != 0 ? " " : "", in.values[1].number < 0 ? "-" : "",
                              hours < 10 ? "0" : "", ShortestDigits(hours),
                              FormatTime(size - (hours * kHourMs), ":%M:%S%E", {})));
}

absl::Status BindText(const Binder& binder, const ParsedExpression& /*call*/,
                      BoundExpression& bound) {
  const auto literal = [](const char* text) {
    return BoundExpression::Literal(Type::kCategory, {.text = text});
  };
  const Type type = bound.operands[0].type;
  if (IsString(type)) {
    bound = BoundExpression(bound.operands[0]);
  } else if (type == Type::kDate) {
    bound.name = "strftime";
    bound.zone = binder.context().zone;
    bound.operands.push_back(literal(bound.zone.is_utc() ? "%FT%T%EZ" : "%FT%T%E%:z"));
  } else {
    bound.name = type == Type::kBool ? "bool to text" : "number to text";
    bound.operands.push_back(literal(""));
  }
  return absl::OkStatus();
}

constexpr ScalarFunction kCastFunctions[] = {
    {{"text", {"a"}, Type::kCategory, BindText}},
    OnRows("text to double", "ssa", Type::kNumber, TextToDouble),
    OnRows("text to bool", "ssa", Type::kBool, TextToBool),
    OnRows("text to instant", "ssa", Type::kDate, TextToTime<true>),
    OnRows("text to clock", "ssa", Type::kDate, TextToTime<false>),
    OnRows("to integer", "axxsa", Type::kInteger, ToIntegerInRange),
    OnRows("smaller than", "nnsa", Type::kNumber, RequireSmaller),
    OnRows("whole number", "n", Type::kInteger, RequireWhole),
    OnRows("number to text", "xs", Type::kCategory, NumberToText),
    OnRows("interval to text", "nn", Type::kCategory, IntervalToText),
    OnRows("bool to text", "a", Type::kCategory,
           [](const RowArguments& in) {
             return Scalar{.text = in.values[0].number > 0 ? "true" : "false"};
           }),
};

}  // namespace

std::span<const ScalarFunction> CastFunctions() { return kCastFunctions; }

}  // namespace millrace
