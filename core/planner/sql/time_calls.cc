#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/base/time/time_format.h"
#include "core/base/time/time_text.h"
#include "core/planner/binder.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

using enum SqlType::Id;

// Turns the first argument into the number of the unit that it names.
TimeUnit TakeUnit(ScalarCall& call, bool needs_length) {
  Value& written = call.arguments[0];
  const std::string name =
      RequireConstant(call.context, written, "a unit").value_or(Constant()).text.value_or("");
  const std::optional<TimeUnit> unit = FindTimeUnit(name);
  if (IsAmong(name,
              "century millennium era julian yearweek timezone timezone_hour timezone_minute") ||
      (unit && needs_length && !HasLength(*unit)))
    call.context.Refuse(written.offset,
                        absl::StrCat("the unit ", Quoted(name), " in ", call.name, "()"));
  if (!unit)
    call.context.Mistake(written.offset, "unknown unit ", Quoted(name),
                         Suggest(name, TimeUnitNames()));
  written = {BoundExpression::Number(static_cast<double>(unit.value_or(TimeUnit::kDay))), kDouble};
  return unit.value_or(TimeUnit::kDay);
}

Value PartOfInterval(ScalarCall& call, TimeUnit unit) {
  Context& context = call.context;
  const Value& interval = call.arguments[1];
  const auto apply = [&](std::string_view operation, Value value, double by) {
    return Compute(context, operation, std::move(value), {BoundExpression::Number(by), kNumber},
                   call.offset);
  };
  if (unit == TimeUnit::kEpoch)
    return apply("/", {AsOrdered(context, interval).bound, kDouble}, kSecondMs);
  if (unit > TimeUnit::kDay || unit == TimeUnit::kMicrosecond)
    return context.Refuse(call.offset, "that part of an interval",
                          "epoch() gives all of it in seconds");
  IntervalParts parts = PartsOf(context, interval);
  // The days are null where the rest is.
  Value ms{std::move(parts.ms), kNumber};
  if (unit == TimeUnit::kDay)
    return AsBigInt(context, Compute(context, "+", {std::move(parts.days), kNumber},
                                     apply("*", std::move(ms), 0), call.offset));
  if (unit != TimeUnit::kHour)
    ms = apply("%", std::move(ms), unit == TimeUnit::kMinute ? kHourMs : kMinuteMs);
  return AsBigInt(context, apply("//", std::move(ms), Interval::Of(unit).ms));
}

// Any other function of this kind is named for its unit.
Value DatePart(ScalarCall& call) {
  if (call.arguments.size() == 1)
    call.arguments.insert(call.arguments.begin(), {TextLiteral(call.name), kVarchar});
  const TimeUnit unit = TakeUnit(call, /*needs_length=*/false);
  if (call.arguments[1].is(kInterval)) return PartOfInterval(call, unit);
  call.arguments[1] = AsTime(call.context, std::move(call.arguments[1]));
  Value part = call.Finish();
  return unit == TimeUnit::kEpoch ? part : AsBigInt(call.context, std::move(part));
}

Value DateTrunc(ScalarCall& call) {
  TakeUnit(call, /*needs_length=*/true);
  return call.Finish(call.arguments[1].is(kDate) ? kTimestamp : call.arguments[1].type);
}

Value DateDiff(ScalarCall& call) {
  TakeUnit(call, /*needs_length=*/true);
  Unify(call.context, std::span(call.arguments).subspan(1), Coercion::kOrder, call.offset);
  return call.Finish();
}

// The third argument is an origin, an offset from the usual one, or a zone.
Value TimeBucket(ScalarCall& call) {
  constexpr double kStartOf2000 = 946'684'800'000;
  Context& context = call.context;
  const auto [months, days, ms] = RequireInterval(context, call.arguments[0], "a bucket's width");
  Value& time = call.arguments[1];
  if ((months != 0 && (days != 0 || ms != 0)) || !(months + (days * kDayMs) + ms > 0))
    return context.Mistake(call.arguments[0].offset,
                           "a bucket's width must be above zero, and be months or have none");
  // Weeks start on the first Monday of 2000.
  TimeGrid grid{(months * kMeanMonthMs) + (days * kDayMs) + ms, months,
                kStartOf2000 + (months == 0 ? 2 * kDayMs : 0)};
  TimeZone zone = ZoneOf(context, time.type);
  if (call.arguments.size() == 3) {
    const Value& third = call.arguments[2];
    if (third.is(kInterval)) {
      if (months != 0) return context.Refuse(third.offset, "an offset for buckets of months");
      grid.origin += RequireConstant(context, AsOrdered(context, third), "an offset")
                         .value_or(Constant())
                         .number;
    } else if (third.is(kVarchar) && !ParseTime(third.bound.value.text.value_or(""))) {
      zone = RequireZone(context, third);
      time = Cast(context, std::move(time), kTimestampTz);
      if (ms != 0) grid.origin = zone.ToInstant(grid.origin);
    } else {
      const Value origin =
          Cast(context, AsTime(context, third), time.is(kTimestampTz) ? kTimestampTz : kTimestamp);
      grid.origin = RequireConstant(context, origin, "an origin").value_or(Constant()).number;
      if (ms == 0) grid.origin = zone.ToLocal(grid.origin);
    }
  }
  if (ms == 0) grid.zone = zone;
  if (time.is(kNull)) return NullOf(kNull, call.offset);
  const SqlType type = time.type;
  Value start = context.Fold({StartInGrid(std::move(time.bound), grid),
                              type.id == kDate ? kTimestamp : type, call.offset});
  return Cast(context, std::move(start), type);
}

// From a number it makes a time, and from a time a number.
Value EpochMs(ScalarCall& call) {
  Context& context = call.context;
  Value& value = call.arguments[0];
  if (value.is(kNull) || value.type.is_numeric()) {
    if (value.is(kNull)) return NullOf(kNull, call.offset);
    return context.Call("epochMs", kTimestamp, Operands(AsDouble(context, std::move(value)).bound),
                        call.offset);
  }
  value = value.is(kInterval) ? AsOrdered(context, std::move(value))
                              : AsTime(context, std::move(value));
  return AsBigInt(context, call.Finish());
}

Value EpochUs(ScalarCall& call) {
  Context& context = call.context;
  if (call.arguments[0].is(kNull)) return NullOf(kBigInt, call.offset);
  Value us = Compute(context, "*", {std::move(call.arguments[0].bound), kDouble},
                     IntegerValue(1000, 0), call.offset);
  return AsBigInt(context,
                  context.Call("round", kDouble, Operands(std::move(us.bound)), call.offset));
}

std::string TakePattern(ScalarCall& call, absl::Status (*check)(std::string_view)) {
  const Value& written = call.arguments[1];
  std::string pattern =
      RequireConstant(call.context, written, "a pattern").value_or(Constant()).text.value_or("");
  // In reading, digits need no padding, and a fraction may have any number of them.
  if (check == CheckTimePattern)
    pattern = absl::StrReplaceAll(pattern, {{"%%", "%%"}, {"%-", "%"}, {"%g", "%f"}, {"%n", "%f"}});
  call.context.Fail(written.offset, check(pattern));
  return pattern;
}

Value FormatTimes(ScalarCall& call) {
  Context& context = call.context;
  std::vector<Value>& arguments = call.arguments;
  if (call.name != "strftime")
    arguments.push_back({TextLiteral(call.name == "dayname" ? "%A" : "%B"), kVarchar});
  if (arguments[0].is(kVarchar) && !arguments[1].is(kVarchar))
    std::swap(arguments[0], arguments[1]);
  arguments[0] = AsTime(context, std::move(arguments[0]));
  arguments[1] = AsText(context, std::move(arguments[1]));
  const std::string pattern = TakePattern(call, CheckTimeFormat);
  if (!arguments[0].is(kTimestampTz))
    arguments[1].bound = TextLiteral(absl::StrReplaceAll(pattern, {{"%%", "%%"}, {"%Z", ""}}));
  return call.Finish();
}

// A stream's column may have been read as a time already.
Value ParseTimes(ScalarCall& call) {
  const std::string pattern = TakePattern(call, CheckTimePattern);
  Value& text = call.arguments[0];
  if (text.is(kDate)) text.type = kTimestamp;
  if (text.type.is_time()) return std::move(text);
  text = AsText(call.context, std::move(text));
  call.arguments[1].bound = TextLiteral(pattern);
  if (call.name == "strptime") call.arguments.push_back(IntegerValue(1, 0));
  return call.Finish(absl::StrContains(pattern, "%z") || absl::StrContains(pattern, "%Z")
                         ? kTimestampTz
                         : kTimestamp);
}

Value Now(ScalarCall& call) {
  const Value now{call.context.is_live
                      ? BoundExpression{.kind = BoundExpression::Kind::kNow, .type = Type::kDate}
                      : BoundExpression::Literal(Type::kDate, {call.context.now}),
                  kTimestampTz, call.offset};
  return Cast(call.context, now, call.function.result);
}

// to_minutes(n) and the like.
Value ToInterval(ScalarCall& call) {
  const TimeUnit unit = *FindTimeUnit(absl::StripPrefix(call.name, "to_"));
  const SqlType type = SqlType::IntervalOf(Interval::Of(unit));
  const bool is_whole = unit != TimeUnit::kSecond && unit != TimeUnit::kMillisecond;
  return is_whole
             ? call.context.Call("trunc", type, BoundOf(std::move(call.arguments)), call.offset)
             : Value{std::move(call.arguments[0].bound), type, call.offset};
}

constexpr SqlFunction kSqlTimeFunctions[] = {
    {"date_part datepart", {"sa"}, "datePart", kDouble, DatePart},
    {"year quarter month week weekofyear day dayofmonth dayofweek weekday isodow dayofyear isoyear "
     "decade hour minute second millisecond microsecond epoch",
     {"a"},
     "datePart",
     kDouble,
     DatePart},
    {"date_trunc datetrunc", {"st"}, "dateTrunc", kNull, DateTrunc},
    {"date_diff datediff", {"stt"}, "dateDiff", kBigInt, DateDiff},
    {"date_add",
     {"aa"},
     "",
     kNull,
     [](ScalarCall& call) {
       return ApplyOperator(call.context, "+", std::move(call.arguments), call.offset);
     }},
    {"time_bucket", {"ita?"}, "bucket", kNull, TimeBucket},
    {"epoch_ms", {"a"}, "epochMs", kDouble, EpochMs},
    {"epoch_us", {"t"}, "", kBigInt, EpochUs},
    {"to_timestamp", {"n"}, "toTimestamp", kTimestampTz},
    {"make_date", {"nnn"}, "make date", kDate},
    {"date",
     {"a"},
     "",
     kDate,
     [](ScalarCall& call) {
       return CastAsWritten(call.context, std::move(call.arguments[0]),
                            {Expression::Kind::kCast, call.offset, "DATE"});
     }},
    {"strftime", {"aa"}, "strftime", kVarchar, FormatTimes},
    {"dayname monthname", {"t"}, "strftime", kVarchar, FormatTimes},
    {"strptime try_strptime", {"as"}, "strptime", kTimestamp, ParseTimes},
    {"timezone",
     {"st"},
     "",
     kNull,
     [](ScalarCall& call) {
       return AtTimeZone(call.context, std::move(call.arguments[1]), call.arguments[0],
                         call.offset);
     }},
    {"now current_timestamp", {""}, "", kTimestampTz, Now},
    {"today current_date", {""}, "", kDate, Now},
    {"to_microseconds to_milliseconds to_seconds to_minutes to_hours to_days to_weeks to_months "
     "to_quarters to_years to_decades",
     {"n"},
     "",
     kInterval,
     ToInterval},
};

}  // namespace

std::span<const SqlFunction> TimeFunctions() { return kSqlTimeFunctions; }

}  // namespace millrace::sql
