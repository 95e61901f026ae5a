#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_text.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

using Day = absl::CivilDay;

// Calendar arithmetic is slow, and neighbouring rows mostly share their day.
template <auto kFunction>
void OfDay(std::span<const double* const> in, std::span<double> out) {
  double day_start = kMissing;
  double value = kMissing;
  for (size_t row = 0; row < out.size(); ++row) {
    const double time = in[0][row];
    const bool same_day = time >= day_start && time < day_start + kDayMs;
    if (!same_day) {
      const std::optional<Day> day = DayOf(time);
      day_start = day ? StartOf(*day) : kMissing;
      value = day ? static_cast<double>(kFunction(*day)) : kMissing;
    }
    out[row] = value;
  }
}

double UnitsWithin(double time, double unit, double span) {
  return FloorDivide(time - FloorTo(time, span), unit);
}

int DaysSinceMonday(Day day) { return static_cast<int>(absl::GetWeekday(day)); }

absl::Status BindDate(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  CastToNumber(bound.operands[0]);
  const std::optional<std::string>& written = bound.operands[0].value.text;
  if (!written || ParseTime(*written)) return absl::OkStatus();
  return binder.Error(call.operands[0],
                      absl::StrCat(Quoted(*written), " is not a date such as '2026-01-31'"));
}

absl::Status BindBucket(const Binder& binder, const ParsedExpression& call,
                        BoundExpression& bound) {
  BoundExpression& width = bound.operands[1];
  if (width.value.text) {
    width = BoundExpression::Literal(
        Type::kNumber, Constant::From({ParseDuration(*width.value.text).value_or(kMissing)}));
  }
  if (!IsNumeric(width.type) || (width.is_constant() && !(width.value.number > 0))) {
    return binder.Error(call.operands[1],
                        "a bucket's width must be above zero, or a duration such as '5m'");
  }
  MR_RETURN_IF_ERROR(binder.Unify(bound.operands, call).status());
  bound.type = bound.operands[0].type;
  return absl::OkStatus();
}

void BucketNumbers(std::span<const double* const> in, std::span<double> out) {
  std::transform(in[0], in[0] + out.size(), in[1], out.begin(), FloorTo);
}

Scalar BucketInteger(const RowArguments& in) {
  const std::optional<Int128> excess = FlooredRemainder(in.Integer(0), in.Integer(1));
  return excess ? Scalar{.integer = in.Integer(0) - *excess} : Scalar{};
}

absl::Status BindNow(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  bound.kind = BoundExpression::Kind::kNow;
  if (binder.context().has_clock) return absl::OkStatus();
  return binder.Error(call,
                      "now() is only for a window's having; pass a time as a parameter instead");
}

constexpr ScalarFunction kTimeFunctions[] = {
    {{"date", {"a"}, Type::kDate, BindDate},
     EachValue<[](double time) { return time; }>,
     [](const RowArguments& in) { return Scalar{ParseTime(in.Text(0)).value_or(kMissing)}; }},
    {{"now", {""}, Type::kDate, BindNow}},
    {{"bucket", {"ta"}, Type::kDate, BindBucket}, BucketNumbers, BucketInteger},
    {{"year", {"d"}}, OfDay<[](Day day) { return day.year(); }>},
    {{"month", {"d"}}, OfDay<[](Day day) { return day.month(); }>},
    {{"day", {"d"}}, OfDay<[](Day day) { return day.day(); }>},
    {{"weekday", {"d"}}, OfDay<[](Day day) { return DaysSinceMonday(day) + 1; }>},
    {{"hour", {"d"}}, EachValue<[](double t) { return UnitsWithin(t, kHourMs, kDayMs); }>},
    {{"minute", {"d"}}, EachValue<[](double t) { return UnitsWithin(t, kMinuteMs, kHourMs); }>},
    {{"second", {"d"}}, EachValue<[](double t) { return UnitsWithin(t, kSecondMs, kMinuteMs); }>},
    {{"hourStart", {"d"}, Type::kDate}, EachValue<[](double t) { return FloorTo(t, kHourMs); }>},
    {{"dayStart", {"d"}, Type::kDate}, EachValue<[](double t) { return FloorTo(t, kDayMs); }>},
    {{"weekStart", {"d"}, Type::kDate},
     OfDay<[](Day day) { return StartOf(day - DaysSinceMonday(day)); }>},
    {{"monthStart", {"d"}, Type::kDate},
     OfDay<[](Day day) { return StartOf(Day(day.year(), day.month())); }>},
};

}  // namespace

std::span<const ScalarFunction> TimeFunctions() { return kTimeFunctions; }

}  // namespace millrace
