// Each goes by the calendar of its call's zone.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/text.h"
#include "core/base/time/time_format.h"
#include "core/base/time/time_grid.h"
#include "core/base/time/time_text.h"
#include "core/base/time/time_unit.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

using Times = std::span<double>;

// Calendar arithmetic is slow, and neighbouring rows mostly share their day. So `function` of a
// clock's reading is asked once a day, unless `unit` is finer than that.
template <typename Function>
void ByClock(const double* times, const TimeZone& zone, TimeUnit unit, Times out,
             Function function) {
  const bool is_daily = unit >= TimeUnit::kDay && unit != TimeUnit::kEpoch;
  double day_start = kMissing;
  double value = kMissing;
  for (size_t row = 0; row < out.size(); ++row) {
    const double local = zone.ToLocal(times[row]);
    const bool is_same_day = local >= day_start && local < day_start + kDayMs;
    if (!is_same_day) {
      if (is_daily) day_start = FloorTo(local, kDayMs);
      value = function(local, times[row]);
    }
    out[row] = value;
  }
}

void Parts(TimeUnit unit, const double* times, const TimeZone& zone, Times out) {
  ByClock(times, zone, unit, out, [=](double local, double instant) {
    return PartOf(unit == TimeUnit::kEpoch ? instant : local, unit);
  });
}

// Each day and each hour has one start, even where the clocks repeat.
void Starts(TimeUnit unit, const double* times, const TimeZone& zone, Times out) {
  ByClock(times, zone, unit, out, [&](double local, double instant) {
    return unit < TimeUnit::kDay ? Truncate(local, unit) - zone.OffsetAt(instant)
                                 : zone.ToFirstInstant(Truncate(local, unit));
  });
}

// As DuckDB has it, an hour that the clocks repeat is taken for its second time.
double TruncateInZone(double instant, TimeUnit unit, const TimeZone& zone) {
  const double local = Truncate(zone.ToLocal(instant), unit);
  return unit < TimeUnit::kHour ? local - zone.OffsetAt(instant) : zone.ToInstant(local);
}

// It is the first argument, and a constant.
TimeUnit UnitOf(const VectorArguments& in) { return static_cast<TimeUnit>(in[0][0]); }

template <TimeUnit kUnit>
void PartsOf(const VectorArguments& in, Times out) {
  Parts(kUnit, in[0], in.zone, out);
}

template <TimeUnit kUnit>
void StartsOf(const VectorArguments& in, Times out) {
  Starts(kUnit, in[0], in.zone, out);
}

void TruncateTimes(const VectorArguments& in, Times out) {
  ByClock(in[1], in.zone, UnitOf(in), out, [&](double /*local*/, double instant) {
    return TruncateInZone(instant, UnitOf(in), in.zone);
  });
}

// The edges of the unit that lie between two times. Weeks are counted as seven days.
void CountEdges(const VectorArguments& in, Times out) {
  const TimeUnit unit = UnitOf(in);
  const Interval length = Interval::Of(unit);
  const auto edges_before = [&](double time) {
    if (length.ms != 0) return TruncateInZone(time, unit, in.zone);
    const double local = in.zone.ToLocal(time);
    return length.months != 0 ? FloorDivide(MonthsSince1970(local), length.months)
                              : FloorDivide(local, kDayMs);
  };
  for (size_t row = 0; row < out.size(); ++row) {
    const double span = edges_before(in[2][row]) - edges_before(in[1][row]);
    out[row] = unit == TimeUnit::kMicrosecond
                   ? std::round(span * 1000)
                   : std::trunc(span / std::max({length.ms, length.days, 1.0}));
  }
}

// A time, and months, days and milliseconds. In a zone, DuckDB takes those last off first.
template <bool kIsInstant>
void AddIntervals(const VectorArguments& in, Times out) {
  const TimeZone& zone = in.zone;
  for (size_t row = 0; row < out.size(); ++row) {
    const double first_ms = kIsInstant ? std::min(in[3][row], 0.0) : 0;
    double time = in[0][row] + first_ms;
    if (in[1][row] != 0) time = zone.ToInstant(AddMonths(zone.ToLocal(time), in[1][row]));
    out[row] = zone.AddDays(time, in[2][row]) + (in[3][row] - first_ms);
  }
}

// The first less the second: whole days by the calendar, at 24 hours each, and then the rest.
void SubtractTimes(const VectorArguments& in, Times out) {
  for (size_t row = 0; row < out.size(); ++row) {
    const double span = in[0][row] - in[1][row];
    const double start = span < 0 ? in[0][row] : in[1][row];
    const double end = span < 0 ? in[1][row] : in[0][row];
    double days = FloorDivide(end - start, kDayMs) + 1;
    for (int tries = 0; tries < 3 && days > 0 && in.zone.AddDays(start, days) > end; ++tries)
      --days;
    out[row] = std::copysign((days * kDayMs) + (end - in.zone.AddDays(start, days)), span);
  }
}

// A time, and then the constant `every`, `months` and `origin` of a TimeGrid, and how many of its
// stretches to go on by.
void GridStarts(const VectorArguments& in, Times out) {
  const TimeGrid grid{in[1][0], in[2][0], in[3][0], in.zone};
  Bounds stretch;
  double start = kMissing;
  for (size_t row = 0; row < out.size(); ++row) {
    const double time = in[0][row];
    const bool is_inside = time >= stretch.min && time < stretch.max;
    if (!is_inside) {
      const double index = grid.IndexOf(time);
      stretch = {grid.TimeOf(index), grid.TimeOf(index + 1)};
      start = in[4][0] == 0 ? stretch.min : grid.TimeOf(index + in[4][0]);
    }
    out[row] = start;
  }
}

absl::Status BindDate(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  CastToNumber(bound.operands[0]);
  bound.zone = binder.context().zone;
  const std::optional<std::string>& written = bound.operands[0].value.text;
  if (!written || ParseTime(*written)) return absl::OkStatus();
  return binder.Error(call.operands[0],
                      absl::StrCat(Quoted(*written), " is not a date such as '2026-01-31'"));
}

absl::Status BindBucket(const Binder& binder, const ParsedExpression& call,
                        BoundExpression& bound) {
  BoundExpression& width = bound.operands[1];
  std::optional<TimeGrid> grid;
  if (width.value.text) {
    grid = TimeGrid::Parse(*width.value.text, bound.zone);
    width = BoundExpression::Literal(Type::kNumber, Constant::From({grid ? grid->every : 0}));
  } else if (width.is_constant() && bound.operands[0].type == Type::kDate) {
    grid = TimeGrid::Every(width.value.number, bound.zone);
  }
  if (!IsNumeric(width.type) || (width.is_constant() && !(width.value.number > 0))) {
    return binder.Error(call.operands[1],
                        "a bucket's width must be above zero, or a duration such as '5m'");
  }
  if (grid && !grid->is_plain()) {
    CastToNumber(bound.operands[0]);
    bound = StartInGrid(std::move(bound.operands[0]), *grid);
    return absl::OkStatus();
  }
  MR_RETURN_IF_ERROR(binder.Unify(bound.operands, call).status());
  bound.type = bound.operands[0].type;
  return absl::OkStatus();
}

void BucketNumbers(const VectorArguments& in, Times out) {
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

template <bool kNeedsLength>
absl::Status BindUnit(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  const std::optional<TimeUnit> unit = FindTimeUnit(bound.operands[0].value.text.value_or(""));
  if (!unit || (kNeedsLength && !HasLength(*unit)))
    return binder.Error(call.operands[0], "expected a unit, such as 'hour', 'day' or 'month'");
  bound.operands[0] = BoundExpression::Number(static_cast<double>(*unit));
  return absl::OkStatus();
}

template <absl::Status (*kCheck)(std::string_view)>
absl::Status BindPattern(const Binder& binder, const ParsedExpression& call,
                         BoundExpression& bound) {
  bound.zone = binder.context().zone;
  const std::optional<std::string>& pattern = bound.operands[1].value.text;
  const absl::Status status =
      pattern ? kCheck(*pattern) : BadOption("the pattern must be constant");
  return status.ok() ? status : binder.Error(call.operands[1], status.message());
}

// The pattern is constant.
Scalar FormatByPattern(const RowArguments& in) {
  const double time = in.values[0].number;
  if (!DayOf(time)) return {};
  if (const double step = StepOfTimeFormat(in.Text(1));
      step > 0 && DayOf(std::abs(time) + (2 * kDayMs))) {
    const double offset = in.zone.OffsetAt(time);
    const double start = FloorTo(time + offset, step) - offset;
    if (in.zone.OffsetAt(start) == offset && in.zone.OffsetAt(start + step - 1) == offset)
      in.state.same_text = {start, start + step};
  }
  return in.Keep(FormatTime(time, in.Text(1), in.zone));
}

// With a third argument, a text that does not fit is a fault.
Scalar ParseByPattern(const RowArguments& in) {
  if (const std::optional<double> time = ParseTime(in.Text(0), in.Text(1), in.zone)) return {*time};
  if (in.values.size() < 3) return {};
  return in.Fail(BadInput(Quoted(in.Text(0)), " does not fit the pattern ", Quoted(in.Text(1)),
                          "; try_strptime would give NULL"));
}

Scalar MakeDate(const RowArguments& in) {
  const absl::CivilDay day(std::clamp<int64_t>(in.Position(0), -200'000, 200'000), in.Position(1),
                           in.Position(2));
  if (day.year() == in.Position(0) && day.month() == in.Position(1) && day.day() == in.Position(2))
    return {in.zone.ToInstant(StartOf(day))};
  return in.Fail(
      BadInput("there is no date ", in.Position(0), "-", in.Position(1), "-", in.Position(2)));
}

void ToLocalTimes(const VectorArguments& in, Times out) {
  for (size_t row = 0; row < out.size(); ++row) out[row] = in.zone.ToLocal(in[0][row]);
}

template <double (TimeZone::*kConvert)(double) const>
void ToInstants(const VectorArguments& in, Times out) {
  for (size_t row = 0; row < out.size(); ++row) out[row] = (in.zone.*kConvert)(in[0][row]);
}

constexpr ScalarFunction kTimeFunctions[] = {
    {{"date", {"a"}, Type::kDate, BindDate},
     EachValue<[](double time) { return time; }>,
     [](const RowArguments& in) {
       return Scalar{ParseTime(in.Text(0), "", in.zone).value_or(kMissing)};
     }},
    {{"now", {""}, Type::kDate, BindNow}},
    {{"bucket", {"ta"}, Type::kDate, BindBucket}, BucketNumbers, BucketInteger},
    {{"year", {"d"}}, PartsOf<TimeUnit::kYear>},
    {{"quarter", {"d"}}, PartsOf<TimeUnit::kQuarter>},
    {{"month", {"d"}}, PartsOf<TimeUnit::kMonth>},
    {{"week", {"d"}}, PartsOf<TimeUnit::kWeek>},
    {{"day", {"d"}}, PartsOf<TimeUnit::kDay>},
    {{"weekday", {"d"}}, PartsOf<TimeUnit::kIsoDayOfWeek>},
    {{"hour", {"d"}}, PartsOf<TimeUnit::kHour>},
    {{"minute", {"d"}}, PartsOf<TimeUnit::kMinute>},
    {{"second", {"d"}}, PartsOf<TimeUnit::kSecond>},
    {{"epoch", {"d"}}, PartsOf<TimeUnit::kEpoch>},
    {{"epochMs", {"d"}}, EachValue<[](double time) { return std::trunc(time); }>},
    {{"toTimestamp", {"n"}, Type::kDate},
     EachValue<[](double seconds) { return std::nearbyint(seconds * 1e6) / 1000; }>},
    {{"hourStart", {"d"}, Type::kDate}, StartsOf<TimeUnit::kHour>},
    {{"dayStart", {"d"}, Type::kDate}, StartsOf<TimeUnit::kDay>},
    {{"weekStart", {"d"}, Type::kDate}, StartsOf<TimeUnit::kWeek>},
    {{"monthStart", {"d"}, Type::kDate}, StartsOf<TimeUnit::kMonth>},
    {{"dateTrunc", {"sd"}, Type::kDate, BindUnit<true>}, TruncateTimes},
    {{"dateDiff", {"sdd"}, Type::kNumber, BindUnit<true>}, CountEdges},
    {{"datePart", {"sd"}, Type::kNumber, BindUnit<false>},
     [](const VectorArguments& in, Times out) { Parts(UnitOf(in), in[1], in.zone, out); }},
    {{"strftime", {"ds"}, Type::kCategory, BindPattern<CheckTimeFormat>}, nullptr, FormatByPattern},
    {{"strptime", {"ss"}, Type::kDate, BindPattern<CheckTimePattern>}, nullptr, ParseByPattern},
    OnRows("make date", "nnn", Type::kDate, MakeDate),
    {{"grid start", {"dnnnn"}, Type::kDate}, GridStarts},
    {{"add to instant", {"dnnn"}, Type::kDate}, AddIntervals<true>},
    {{"add to clock", {"dnnn"}, Type::kDate}, AddIntervals<false>},
    {{"subtract times", {"dd"}}, SubtractTimes},
    {{"to clock", {"d"}, Type::kDate}, ToLocalTimes},
    {{"to instant", {"d"}, Type::kDate}, ToInstants<&TimeZone::ToInstant>},
    {{"to first instant", {"d"}, Type::kDate}, ToInstants<&TimeZone::ToFirstInstant>},
};

}  // namespace

std::span<const ScalarFunction> TimeFunctions() { return kTimeFunctions; }

}  // namespace millrace
