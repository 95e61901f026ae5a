#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_text.h"
#include "core/execution/expression/nodes.h"
#include "core/function/scalar/functions.h"

namespace millrace {
namespace {

// Calendar arithmetic is slow, and neighbouring rows mostly share their day.
template <Type kResult, auto kFunction>
absl::StatusOr<ExprPtr> OfDay(FunctionCall& call) {
  const auto kernel = [](std::span<const double* const> in, std::span<double> out) {
    double day_start = kMissing;
    double value = kMissing;
    for (size_t row = 0; row < out.size(); ++row) {
      const double time = in[0][row];
      const bool same_day = time >= day_start && time < day_start + kDayMs;
      if (!same_day) {
        const std::optional<absl::CivilDay> day = DayOf(time);
        day_start = day ? StartOf(*day) : kMissing;
        value = day ? static_cast<double>(kFunction(*day)) : kMissing;
      }
      out[row] = value;
    }
  };
  return MakeNumberCall(kResult, kernel, std::move(call.arguments));
}

double UnitsWithin(double time, double unit, double span) {
  return FloorDivide(time - FloorTo(time, span), unit);
}

int DaysSinceMonday(absl::CivilDay day) { return static_cast<int>(absl::GetWeekday(day)); }

absl::StatusOr<ExprPtr> Date(FunctionCall& call) {
  const Expr& argument = *call.arguments[0];
  if (!IsString(argument.type())) return Unary<Type::kDate, [](double time) { return time; }>(call);
  const std::optional<std::string_view> written = argument.constant().value_or(Scalar{}).text;
  if (written && !ParseTime(*written)) {
    return call.binder.Error(call.syntax.operands[0],
                             absl::StrCat(Quoted(*written), " is not a date such as '2026-01-31'"));
  }
  const auto parse = [](std::span<const Scalar> in, std::string& /*scratch*/) {
    return Scalar{ParseTime(in[0].text.value_or("")).value_or(kMissing)};
  };
  return MakeScalarCall(Type::kDate, parse, std::move(call.arguments));
}

absl::StatusOr<ExprPtr> Bucket(FunctionCall& call) {
  ExprPtr& width = call.arguments[1];
  const std::optional<Scalar> given = width->constant();
  if (given && given->text)
    width = MakeConstant(Type::kNumber, {ParseDuration(*given->text).value_or(kMissing)});
  if (!IsNumeric(width->type()) || !(width->constant().value_or(Scalar{1}).number > 0)) {
    return call.binder.Error(call.syntax.operands[1],
                             "a bucket's width must be above zero, or a duration such as '5m'");
  }
  const auto kernel = [](std::span<const double* const> in, std::span<double> out) {
    std::transform(in[0], in[0] + out.size(), in[1], out.begin(), FloorTo);
  };
  const Type type = call.arguments[0]->type();
  return MakeNumberCall(type, kernel, std::move(call.arguments));
}

absl::StatusOr<ExprPtr> Now(FunctionCall& call) {
  const double& now = call.binder.environment().now;
  if (IsMissing(now))
    return call.binder.Error(
        call.syntax, "now() is only for a window's having; pass a time as a parameter instead");
  return MakeNumberCall(
      Type::kDate, [&now](auto /*in*/, std::span<double> out) { std::ranges::fill(out, now); }, {});
}

using Day = absl::CivilDay;

constexpr Function kTimeFunctions[] = {
    {"date", "a", Date},
    {"now", "", Now},
    {"bucket", "da", Bucket},
    {"year", "d", OfDay<Type::kNumber, [](Day day) { return day.year(); }>},
    {"month", "d", OfDay<Type::kNumber, [](Day day) { return day.month(); }>},
    {"day", "d", OfDay<Type::kNumber, [](Day day) { return day.day(); }>},
    {"weekday", "d", OfDay<Type::kNumber, [](Day day) { return DaysSinceMonday(day) + 1; }>},
    {"hour", "d", Unary<Type::kNumber, [](double t) { return UnitsWithin(t, kHourMs, kDayMs); }>},
    {"minute", "d",
     Unary<Type::kNumber, [](double t) { return UnitsWithin(t, kMinuteMs, kHourMs); }>},
    {"second", "d",
     Unary<Type::kNumber, [](double t) { return UnitsWithin(t, kSecondMs, kMinuteMs); }>},
    {"hourStart", "d", Unary<Type::kDate, [](double t) { return FloorTo(t, kHourMs); }>},
    {"dayStart", "d", Unary<Type::kDate, [](double t) { return FloorTo(t, kDayMs); }>},
    {"weekStart", "d",
     OfDay<Type::kDate, [](Day day) { return StartOf(day - DaysSinceMonday(day)); }>},
    {"monthStart", "d",
     OfDay<Type::kDate, [](Day day) { return StartOf(Day(day.year(), day.month())); }>},
};

}  // namespace

std::span<const Function> TimeFunctions() { return kTimeFunctions; }

}  // namespace millrace
