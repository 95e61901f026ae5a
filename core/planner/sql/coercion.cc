#include "core/planner/sql/coercion.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/value_text.h"

namespace millrace::sql {
namespace {

using Trait = Schema::Trait;
using enum SqlType::Id;

// Where that is a column, a comparison takes it as it is stored, and so can pass over blocks.
Value EpochToComparedTime(Context& context, Value number) {
  const BoundExpressions& operands = number.bound.operands;
  if (operands.empty() || !operands[0].is_column() || operands[0].type != Type::kDate)
    return EpochToTime(context, std::move(number));
  return {operands[0], kTimestampTz, number.offset};
}

bool SpellsTime(const Value& value) {
  const std::optional<std::string>& text = value.bound.value.text;
  return text && !ParseNumber(*text) && ParseTime(*text);
}

// As float64, a long integer would lose its last digits to a column that is most likely whole.
void KeepLongIntegers(Context& context, std::span<Value> values) {
  const auto is_long = [](const Value& each) { return each.type.written == Trait::kLongIntegers; };
  if (std::ranges::none_of(values, is_long) ||
      std::ranges::any_of(values, [](const Value& each) { return each.is(kDouble); }))
    return;
  for (Value& value : values) {
    if (value.is(kNumber))
      value = context.Call("whole number", kBigInt, Operands(std::move(value.bound)), value.offset);
  }
}

ColumnNeed NeedOfType(SqlType type) {
  if (type.is_time()) return {Type::kDate};
  if (type.id == kBoolean) return {Type::kBool};
  if (type.id == kVarchar) return {Type::kCategory};
  return type.is_numeric() ? ColumnNeed{Type::kNumber} : ColumnNeed{};
}

std::optional<SqlType> Merged(SqlType a, SqlType b, Coercion coercion) {
  if (a.id > b.id) std::swap(a, b);
  if (a.id == kNull || a == b) return b;
  if (a.id == kInterval) return SqlType::IntervalOf({.ms = 1});
  if (b.written != Trait::kLongIntegers)
    b.written = a.written == Trait::kLongIntegers && b.is_integer() ? a.written : Trait::kNone;
  if (a.id == b.id) return b;
  if (b.is_numeric() || (a.is_time() && b.is_time())) return b;
  return b.id == kVarchar && coercion == Coercion::kEquality ? std::optional(a) : std::nullopt;
}

// What is compared with text in quotes may be a time.
ColumnNeed NeedAmong(std::span<const Value> values, SqlType type, Coercion coercion) {
  for (const Value& value : values) {
    const Constant& constant = value.bound.value;
    if (coercion != Coercion::kEquality && SpellsTime(value)) return {Type::kDate};
    if (value.type.is_integer() && constant.integer && std::abs(constant.number) >= 0x1p53 &&
        coercion == Coercion::kEquality)
      return {Type::kInteger};
  }
  const bool is_plain =
      type.id == kNull || (type.id == kVarchar && coercion == Coercion::kEquality);
  return is_plain ? ColumnNeed{.ordered = coercion == Coercion::kOrder,
                               .matched = coercion != Coercion::kOrder}
                  : NeedOfType(type);
}

// `fallback` is for one that adapts.
Value Require(Context& context, Value value, bool fits, SqlType fallback, std::string_view wanted,
              std::string_view advice = "") {
  if (value.is(kNull)) context.Need(value, NeedOfType(fallback));
  if (fits || value.is(kNull)) return value;
  if (value.adapts) return Cast(context, std::move(value), fallback);
  const Context::Origin* origin = context.OriginOf(value);
  return context.Mistake(value.offset, "expected ", wanted, ", but ",
                         origin != nullptr ? Quoted(origin->name) : "this", " is ",
                         value.type.name(), "; ", advice.empty() ? "add a CAST" : advice);
}

}  // namespace

SqlType Unify(Context& context, std::span<Value> values, Coercion coercion, size_t offset) {
  if (std::ranges::any_of(
          values, [](const Value& each) { return each.type.is_time() || SpellsTime(each); })) {
    for (Value& value : values) {
      if (value.type.is_epoch())
        value = (coercion == Coercion::kChoice ? EpochToTime : EpochToComparedTime)(
            context, std::move(value));
    }
  }
  if (coercion == Coercion::kChoice) KeepLongIntegers(context, values);
  SqlType type;
  for (const Value& value : values) {
    if (value.adapts) continue;
    const std::optional<SqlType> merged = Merged(type, value.type, coercion);
    if (!merged) {
      context.Mistake(offset, "cannot mix ", type.name(), " with ", value.type.name(),
                      " without a CAST",
                      type.is_time() != value.type.is_time()
                          ? "; epoch() and to_timestamp() go between times and seconds"
                          : "");
    }
    type = merged.value_or(type);
  }
  // What adapts has a say only where nothing else has, or among numbers.
  for (const Value& value : values) {
    if (value.adapts && !value.is(kVarchar) && type.id <= kDouble)
      type = std::max(type.id, value.type.id);
    if (value.adapts && !value.is_constant() && type.is_integer()) type = kNumber;
  }
  if (type.id == kNull &&
      std::ranges::any_of(values, [](const Value& each) { return each.is(kVarchar); }))
    type = kVarchar;
  // They would meet as milliseconds, and a zone's day is not always 24 hours.
  if (coercion == Coercion::kChoice && !context.spec.zone.is_utc() &&
      std::ranges::any_of(values, [&](const Value& each) {
        return each.is(kInterval) && each.type.unit.days != 0 && each.type != type;
      }))
    context.Refuse(offset, "a choice between intervals of different units in a time zone",
                   "choose a number, and multiply one interval by it");
  if (type.id == kInterval && coercion != Coercion::kChoice) type = SqlType::IntervalOf({.ms = 1});
  for (Value& value : values) {
    if (value.is(kNull)) context.Need(value, NeedAmong(values, type, coercion));
  }
  for (Value& value : values) {
    if (value.is(kVarchar) && type.id == kInterval) value = AsInterval(context, std::move(value));
    value = Cast(context, std::move(value), type);
  }
  return type;
}

Value AsCondition(Context& context, Value value) {
  const bool fits = value.type.id <= kDouble;
  return Cast(context, Require(context, std::move(value), fits, kBoolean, "a condition"), kBoolean);
}

Value AsText(Context& context, Value value) {
  if (value.type.written == Trait::kJson)
    return context.Refuse(value.offset, "a function of a list or a struct",
                          "name one element, or cast it to VARCHAR for its JSON");
  const bool fits = value.is(kVarchar);
  return Cast(context, Require(context, std::move(value), fits, kVarchar, "text"), kVarchar);
}

Value AsAnyText(Context& context, Value value) {
  return value.type.written == Trait::kJson ? AsText(context, std::move(value))
                                            : Cast(context, std::move(value), kVarchar);
}

Value AsNumeric(Context& context, Value value) {
  const bool fits = value.type.is_numeric();
  const bool is_time = value.type.is_time() || value.is(kInterval);
  return Require(context, std::move(value), fits, kNumber, "a number",
                 is_time ? "epoch() gives its seconds" : "");
}

Value AsTime(Context& context, Value value) {
  if (value.type.is_epoch()) return EpochToTime(context, std::move(value));
  const bool fits = value.type.is_time();
  const bool is_number = value.type.is_numeric();
  return Require(context, std::move(value), fits, kTimestampTz, "a time",
                 is_number ? "to_timestamp() takes seconds, and epoch_ms() milliseconds" : "");
}

Value AsInterval(Context& context, Value value) {
  const bool fits = value.is(kInterval);
  return Require(context, std::move(value), fits, kInterval, "an interval",
                 "write one as INTERVAL '5 minutes'");
}

Value AsDouble(Context& context, Value value) {
  return Cast(context, AsNumeric(context, std::move(value)), kDouble);
}

Value AsOrdered(Context& context, Value value) {
  if (value.is(kNull)) context.Need(value, {.ordered = true, .matched = true});
  if (value.type.written == Trait::kJson)
    return context.Refuse(value.offset, "the order of a list or a struct", "name one element");
  if (const Context::Origin* origin = context.OriginOf(value);
      origin != nullptr && origin->lacks_pattern)
    return context.Mistake(value.offset, Quoted(origin->name),
                           " has no order as a date: ", kNeedsPattern);
  return value.is(kInterval) ? InMilliseconds(context, std::move(value)) : std::move(value);
}

Value AsResult(Context& context, Value value) {
  if (value.is(kInterval)) return InMilliseconds(context, std::move(value));
  return value.type.is_time() ? Cast(context, std::move(value), kTimestampTz) : std::move(value);
}

std::optional<Constant> RequireConstant(Context& context, const Value& value,
                                        std::string_view what) {
  const Value settled = context.Evaluate(value);
  if (!settled.is_constant())
    context.Refuse(value.offset, absl::StrCat(what, " that is not constant"));
  if (settled.bound.is_null())
    context.Mistake(
        value.offset, what, " cannot be NULL",
        context.spec.text.size() > value.offset &&
                absl::AsciiStrToLower(context.spec.text.substr(value.offset, 4)) != "null"
            ? "; if this is text, put it in single quotes"
            : "");
  return context.ok() ? std::optional(settled.bound.value) : std::nullopt;
}

Interval RequireInterval(Context& context, Value value, std::string_view what) {
  value = AsInterval(context, std::move(value));
  if (!RequireConstant(context, value, what)) return {};
  const IntervalParts parts = PartsOf(context, value);
  return {parts.months.value.number, parts.days.value.number, parts.ms.value.number};
}

}  // namespace millrace::sql
