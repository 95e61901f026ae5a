#include "core/planner/sql/casts.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/text/number_text.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/planner/binder.h"

namespace millrace::sql {
namespace {

using Bound = BoundExpression;
using Trait = Schema::Trait;
using enum SqlType::Id;

struct IntegerRange {
  std::string_view names;  // Each between spaces, and the usual one first.
  Int128 least;
  Int128 greatest;
};

constexpr IntegerRange kIntegerRanges[] = {
    {" BIGINT INT8 LONG INT64 ", INT64_MIN, INT64_MAX},
    {" HUGEINT INT128 ", std::numeric_limits<Int128>::min(), std::numeric_limits<Int128>::max()},
    {" INTEGER INT INT4 INT32 SIGNED ", INT32_MIN, INT32_MAX},
    {" SMALLINT INT2 SHORT ", INT16_MIN, INT16_MAX},
    {" TINYINT INT1 ", INT8_MIN, INT8_MAX},
    {" UBIGINT ", 0, UINT64_MAX},
    {" UINTEGER ", 0, UINT32_MAX},
    {" USMALLINT ", 0, UINT16_MAX},
    {" UTINYINT ", 0, UINT8_MAX},
};

constexpr std::pair<std::string_view, SqlType::Id> kOtherTypeNames[] = {
    {" DOUBLE FLOAT8 DECIMAL NUMERIC ", kDouble},
    {" VARCHAR TEXT STRING CHAR BPCHAR ", kVarchar},
    {" BOOLEAN BOOL LOGICAL ", kBoolean},
    {" DATE ", kDate},
    {" TIMESTAMP DATETIME ", kTimestamp},
    {" TIMESTAMPTZ ", kTimestampTz},
    {" INTERVAL ", kInterval}};

constexpr std::string_view kTypesLacked =
    " FLOAT FLOAT4 REAL TIME TIMETZ UUID BLOB BYTEA BIT JSON STRUCT MAP ENUM UNION UHUGEINT BIGNUM "
    "VARINT VARIANT INET GEOMETRY TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS ";

std::string_view FirstName(std::string_view names) {
  return names.substr(1, names.find(' ', 1) - 1);
}

Value Retyped(Value value, SqlType type) {
  if (value.bound.type != type.stored() && value.is_constant()) value.bound.type = type.stored();
  // So that a result's column has the right type. Adding 0 is the least that can carry it.
  if (value.bound.type != type.stored()) {
    value.bound = Bound::Arithmetic('+', std::move(value.bound), Bound::Number(0));
    value.bound.type = type.stored();
  }
  return {std::move(value.bound), type, value.offset};
}

Value CallThatMayFail(Context& context, std::string_view function, SqlType type,
                      BoundExpressions operands, std::string_view type_name, bool tries,
                      size_t offset) {
  const Context::Origin* origin = context.OriginOf({operands.front()});
  operands.push_back(TextLiteral(origin != nullptr
                                     ? absl::StrCat(type_name, ", in ", Quoted(origin->name))
                                     : std::string(type_name)));
  operands.push_back(Bound::Number(tries));
  return context.Call(function, type, std::move(operands), offset, ZoneOf(context, type));
}

Value ToInteger(Context& context, Value value, const IntegerRange& range, bool tries) {
  const SqlType type = FitsInt64(range.greatest) ? kBigInt : kHugeInt;
  if (value.is(kNull)) return NullOf(type, value.offset);
  if (value.is(kBigInt) && range.least <= INT64_MIN) return Cast(context, std::move(value), type);
  if (value.type.is_time() || value.is(kInterval))
    return context.Mistake(value.offset, value.type.name(),
                           " cannot be cast to an integer; epoch() gives its seconds");
  if (value.scale > 0) value = Rounded(context, std::move(value), 0);
  return CallThatMayFail(context, "to integer", type,
                         Operands(std::move(value.bound), IntegerValue(range.least, 0).bound,
                                  IntegerValue(range.greatest, 0).bound),
                         FirstName(range.names), tries, value.offset);
}

// The operands of `cast` after the first are the precision and the scale.
Value ToDecimal(Context& context, Value number, const Expression& cast, bool tries) {
  const auto digits = [&](size_t operand, double if_absent) {
    const std::optional<double> given =
        operand < cast.operands.size() ? ParseNumber(cast.operands[operand].text) : if_absent;
    return static_cast<int>(std::clamp(given.value_or(0), 0.0, 38.0));
  };
  const int precision = digits(1, 18);
  const int scale = digits(2, cast.operands.size() == 1 ? 3 : 0);
  if (scale > precision)
    return context.Mistake(cast.offset, "a DECIMAL's scale cannot be more than its precision");
  const size_t offset = number.offset;
  const double bound = *ParseNumber(absl::StrCat("1e", precision - scale));
  Value decimal = CallThatMayFail(
      context, "smaller than", kDouble,
      Operands(Rounded(context, std::move(number), scale).bound, Bound::Number(bound)),
      absl::StrCat("DECIMAL(", precision, ",", scale, ")"), tries, offset);
  decimal.scale = scale;
  return decimal;
}

Value ToText(Context& context, Value value) {
  const size_t offset = value.offset;
  if (value.is(kInterval)) {
    if (value.type.unit.months != 0) return context.Refuse(offset, "an interval of months as text");
    IntervalParts parts = PartsOf(context, value);
    return context.Call("interval to text", kVarchar,
                        Operands(std::move(parts.days), std::move(parts.ms)), offset);
  }
  if (value.type.is_time()) {
    constexpr std::string_view kPatterns[] = {"%F", "%F %T%E", "%F %T%E%z"};
    return context.Call(
        "strftime", kVarchar,
        Operands(std::move(value.bound), TextLiteral(kPatterns[value.type.id - kDate])), offset,
        ZoneOf(context, value.type));
  }
  const std::string least_fraction =
      value.is(kDouble) ? "." + std::string(std::max<size_t>(value.scale, 1), '0') : "";
  return context.Call(value.is(kBoolean) ? "bool to text" : "number to text", kVarchar,
                      Operands(std::move(value.bound), TextLiteral(least_fraction)), offset);
}

Value TextToInterval(Context& context, const Value& value, bool tries) {
  if (!value.is_constant())
    return context.Refuse(value.offset, "an interval from text that varies",
                          "multiply one, as in n * INTERVAL '1 second'");
  const std::optional<Interval> interval = Interval::Parse(value.bound.value.text.value_or(""));
  if (value.bound.is_null() || (tries && !interval))
    return NullOf(SqlType::IntervalOf({.ms = 1}), value.offset);
  if (!interval)
    return context.Mistake(value.offset, Quoted(*value.bound.value.text),
                           " is not an interval such as '5 minutes'");
  return {Bound::Number(1), SqlType::IntervalOf(*interval), value.offset};
}

Value FromText(Context& context, Value value, SqlType type, bool tries) {
  if (type.id == kInterval) return TextToInterval(context, value, tries);
  std::string_view function = type.id == kBoolean ? "text to bool" : "text to double";
  if (type.is_time()) function = type.id == kTimestampTz ? "text to instant" : "text to clock";
  Value cast = CallThatMayFail(context, function, type.id == kDate ? kTimestamp : type,
                               Operands(std::move(value.bound)), type.name(), tries, value.offset);
  return Cast(context, value.adapts ? context.Evaluate(std::move(cast)) : std::move(cast), type);
}

Value BetweenTimes(Context& context, Value value, SqlType type) {
  const TimeZone& zone = context.spec.zone;
  const size_t offset = value.offset;
  const bool drops_clock = type.id == kDate;
  if (!zone.is_utc() && (value.is(kTimestampTz) || type.id == kTimestampTz)) {
    value = context.Call(type.id == kTimestampTz ? "to instant" : "to clock", type,
                         Operands(std::move(value.bound)), offset, zone);
  }
  if (drops_clock) value.bound = StartInGrid(std::move(value.bound), {kDayMs});
  return context.Fold({std::move(value.bound), type, offset});
}

}  // namespace

Value EpochToTime(Context& context, Value number) {
  if (number.type.written == Trait::kSeconds)
    return context.Call("toTimestamp", kTimestampTz, Operands(std::move(number.bound)),
                        number.offset);
  if (number.type.written == Trait::kMicroseconds)
    number.bound = Bound::Arithmetic('/', std::move(number.bound), Bound::Number(1000));
  return Retyped(std::move(number), kTimestampTz);
}

Value InMilliseconds(Context& context, Value interval) {
  const auto [months, days, ms] = interval.type.unit;
  if (months != 0)
    return context.Refuse(interval.offset, "an interval of months as a length",
                          "add it to a time, or use days");
  if (const double length = (days * kDayMs) + ms; length != 1)
    interval.bound = Bound::Arithmetic('*', std::move(interval.bound), Bound::Number(length));
  return context.Fold({std::move(interval.bound),
                       SqlType::IntervalOf({.ms = 1}, interval.type.has_days || days != 0),
                       interval.offset});
}

TimeZone ZoneOf(const Context& context, SqlType type) {
  return type.id == kTimestampTz ? context.spec.zone : TimeZone();
}

Bound InOwnUnit(const Context& context, const Value& column) {
  const Trait unit = column.type.written;
  Bound number = Bound::Arithmetic(unit == Trait::kSeconds ? '/' : '*', column.bound,
                                   Bound::Number(unit == Trait::kMilliseconds ? 1 : 1000));
  number.type = Type::kNumber;
  return unit == Trait::kMicroseconds ? Rounded(context, {std::move(number)}, 0).bound : number;
}

Value Rounded(const Context& context, Value value, size_t scale) {
  Value decimal = context.Call(
      "round", kDouble, Operands(std::move(value.bound), Bound::Number(static_cast<double>(scale))),
      value.offset);
  decimal.scale = scale;
  return decimal;
}

Value Cast(Context& context, Value value, SqlType type, bool tries) {
  const size_t offset = value.offset;
  if (value.is(kNull) || !context.ok()) return NullOf(type, offset);
  if (value.type == type || (value.is(kInterval) && type == kInterval))
    return {std::move(value.bound), value.type, offset};
  if (value.is(type.id) && type.id != kInterval) return {std::move(value.bound), type, offset};
  if (value.type.is_epoch() && type.is_time())
    return Cast(context, EpochToTime(context, std::move(value)), type);
  if (type.id == kVarchar) return ToText(context, std::move(value));
  if (value.is(kBigInt) && type.id == kHugeInt)
    return context.Fold(
        {Bound::Unary(Bound::Kind::kCast, Type::kHugeInt, std::move(value.bound)), type, offset});
  if (type.is_integer()) {
    const bool must_fit = value.adapts;
    Value cast = ToInteger(context, std::move(value), kIntegerRanges[type.id == kHugeInt], tries);
    return must_fit ? context.Evaluate(std::move(cast)) : cast;
  }
  if (value.is(kVarchar)) return FromText(context, std::move(value), type, tries);
  if (value.is(kInterval) && type.id == kInterval) return InMilliseconds(context, std::move(value));
  if (value.type.is_time() && type.is_time()) return BetweenTimes(context, std::move(value), type);
  // A Date is passed as its milliseconds.
  const bool is_parameter_for_time = value.adapts && value.type.is_numeric() && type.is_time();
  if (!is_parameter_for_time && (value.type.id > kDouble || type.id > kDouble)) {
    return context.Mistake(
        offset, value.type.name(), " cannot be cast to ", type.name(),
        type.is_time() ? "; to_timestamp() takes seconds, and epoch_ms() milliseconds" : "");
  }
  if (value.type.is_integer())
    value = context.Fold(
        {Bound::Unary(Bound::Kind::kCast, Type::kNumber, std::move(value.bound)), kDouble, offset});
  if (is_parameter_for_time) return Cast(context, Retyped(std::move(value), kTimestampTz), type);
  if (type.id != kBoolean) return Retyped(std::move(value), type);
  Bound is_zero = Bound::Compare(Comparison::kEqual, std::move(value.bound), Bound::Number(0));
  is_zero = context.Fold({std::move(is_zero), kBoolean}).bound;
  return context.Fold(
      {Bound::Of(Bound::Kind::kNot, Type::kBool, Operands(std::move(is_zero))), type, offset});
}

Value CastAsWritten(Context& context, Value value, const Expression& cast) {
  const bool tries = cast.kind == Expression::Kind::kTryCast;
  std::vector<std::string> known;
  for (const IntegerRange& range : kIntegerRanges) {
    if (IsAmong(cast.text, range.names)) return ToInteger(context, std::move(value), range, tries);
    known.emplace_back(FirstName(range.names));
  }
  for (const auto& [names, id] : kOtherTypeNames) {
    known.emplace_back(FirstName(names));
    if (!IsAmong(cast.text, names)) continue;
    if (SqlType(id).is_time() && cast.operands.size() > 1 && ParseNumber(cast.operands[1].text) < 6)
      return context.Refuse(cast.offset, "a time with a precision", "use date_trunc");
    if (SqlType(id).is_time() && !tries) context.Need(value, {Type::kDate});
    if (id == kInterval && value.is(kNull)) return value;
    value = Cast(context, std::move(value), id, tries);
    return cast.text == "DECIMAL" || cast.text == "NUMERIC"
               ? ToDecimal(context, std::move(value), cast, tries)
               : value;
  }
  if (IsAmong(cast.text, kTypesLacked))
    return context.Refuse(cast.offset, "the type " + cast.text,
                          cast.text == "FLOAT" || cast.text == "REAL" ? "use DOUBLE" : "");
  return context.Mistake(cast.offset, "unknown type ", Quoted(cast.text),
                         Suggest(cast.text, known));
}

// What is left over of a month or a day goes to the next smaller unit.
IntervalParts PartsOf(Context& context, const Value& interval) {
  const auto compute = [&](char operation, Bound left, Bound right) {
    return context.Fold({Bound::Arithmetic(operation, std::move(left), std::move(right))}).bound;
  };
  const auto times = [&](char operation, double by) {
    return compute(operation, context.Copy(interval, interval.offset).bound, Bound::Number(by));
  };
  const auto whole = [&](const Bound& amount) {
    return context.Call("trunc", kDouble, {amount}, 0).bound;
  };
  // Leaves `amount` whole.
  const auto carry = [&](Bound& amount, double size, Bound& smaller) {
    Bound left_over = compute('*', compute('-', amount, whole(amount)), Bound::Number(size));
    smaller = compute('+', std::move(smaller), std::move(left_over));
    amount = whole(amount);
  };
  const Interval unit = interval.type.unit;
  IntervalParts parts{Bound::Number(0), Bound::Number(0), times('*', unit.ms)};
  if (interval.type.has_days)
    return {Bound::Number(0), whole(times('/', kDayMs)), times('%', kDayMs)};
  if (unit.days != 0) parts.days = times('*', unit.days);
  if (unit.months != 0) carry(parts.months = times('*', unit.months), 30, parts.days);
  if (unit.months != 0 || unit.days != 0) carry(parts.days, kDayMs, parts.ms);
  return parts;
}

}  // namespace millrace::sql
