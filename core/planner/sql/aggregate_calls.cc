#include "core/planner/sql/aggregate_calls.h"

#include <algorithm>
#include <utility>

#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

using enum SqlType::Id;
using Reading = Finalizer::Kind;

struct SqlAggregate;

// It leaves in `call.arguments` those that feed the state.
struct Aggregation {
  Value& first() { return call.arguments[0]; }

  Context& context;
  const SqlAggregate& function;
  AggregateCall call;
  AggregateBinding& out;
};

struct SqlAggregate {
  std::string_view names;
  Parameters parameters;
  std::string_view older_name;
  void (*bind)(Aggregation&);
  std::string_view state;
  Reading reading = Reading::kOnly;
  double quantile = kMissing;  // Unless it is an argument.
};

void BindCount(Aggregation& in) {
  if (in.call.arguments.empty()) in.out.state.tag = kRowCountState;
  if (std::exchange(in.call.is_distinct, false)) in.out.state.tag = kDistinctState;
  if (in.call.arguments.empty() && in.out.state.tag != kRowCountState)
    in.context.Mistake(in.call.offset, "count(DISTINCT …) needs a value");
  if (!in.call.arguments.empty()) in.context.Need(in.first(), {.matched = true});
  in.out.type = kBigInt;
}

// So that even 2^40 of them fit.
Value Summable(Context& context, Value huge) {
  const Context::Origin* origin = context.OriginOf(huge);
  if (origin != nullptr && context.catalog.tables[origin->table].info.is_inferred)
    return AsDouble(context, std::move(huge));
  constexpr Int128 kLargest = Int128{1} << 86;
  return context.Call(
      "to integer", kHugeInt,
      Operands(std::move(huge.bound), IntegerValue(-kLargest, 0).bound,
               IntegerValue(kLargest, 0).bound, TextLiteral("the 87 bits that can be added up"),
               BoundExpression::Number(0)),
      huge.offset);
}

// Anything that has a size, as a float64 unless it is an integer.
Value AsMeasure(Context& context, Value value) {
  if (value.type.is_time()) return value;
  return value.is(kInterval) ? AsOrdered(context, std::move(value))
                             : AsNumeric(context, std::move(value));
}

void BindSum(Aggregation& in) {
  Value& value = in.first();
  const bool is_mean = in.function.reading == Reading::kMean;
  if (in.call.name != "sum" && !is_mean) value = AsCondition(in.context, std::move(value));
  if (value.is(kBoolean)) value = AsBigInt(in.context, std::move(value));
  value = is_mean || value.is(kInterval) ? AsMeasure(in.context, std::move(value))
                                         : AsNumeric(in.context, std::move(value));
  if (value.is(kHugeInt)) value = Summable(in.context, std::move(value));
  in.out.type = value.is(kDate) ? kTimestamp : value.type;
  in.out.type.written = Schema::Trait::kNone;
  if (value.type.is_integer()) {
    in.out.state.tag = "integer sum";
    in.out.type = kHugeInt;
  }
  if (is_mean && value.type.is_numeric()) in.out.type = kDouble;
}

void BindBounds(Aggregation& in) {
  Value& value = in.first();
  value = in.call.name.starts_with("bool") ? AsCondition(in.context, std::move(value))
                                           : AsOrdered(in.context, std::move(value));
  if (value.type.is_integer()) in.out.state.tag = "integer bounds";
  if (value.is(kVarchar)) in.out.state.tag = "string bounds";
  in.out.type = value.type;
  in.call.is_distinct = false;
}

void BindMoments(Aggregation& in) {
  for (Value& value : in.call.arguments) value = AsDouble(in.context, std::move(value));
  in.out.type = kDouble;
}

void TakeOrder(Aggregation& in) {
  in.out.state.needs_order = true;
  if (!in.call.order.empty())
    in.call.arguments.push_back({RankBy(in.context, std::exchange(in.call.order, {})), kDouble});
}

void BindPick(Aggregation& in) {
  in.out.type = in.first().type;
  in.call.is_distinct = false;
  if (in.call.arguments.size() == 2) {
    in.call.arguments[1] = AsOrdered(in.context, std::move(in.call.arguments[1]));
    if (!in.call.order.empty())
      in.context.Refuse(in.call.offset, absl::StrCat("ORDER BY in ", in.call.name, "()"));
  }
  TakeOrder(in);
}

void BindStringAgg(Aggregation& in) {
  std::string& separator = in.out.output.finalizer.separator = ",";
  if (in.call.arguments.size() == 2) {
    const Value given = AsText(in.context, std::move(in.call.arguments[1]));
    separator =
        RequireConstant(in.context, given, "a separator").value_or(Constant()).text.value_or("");
    if (separator.size() > kMaxNameBytes)
      in.context.Fail(given.offset,
                      LimitExceeded("the separator is longer than the limit of 256 bytes"));
    in.call.arguments.pop_back();
  }
  // Distinct values come in the order of their text.
  const std::vector<OrderKey>& order = in.call.order;
  if (in.call.is_distinct && !order.empty()) {
    if (order.size() > 1 || order[0].descending || order[0].value.bound != in.first().bound ||
        in.first().type.is_numeric())
      in.context.Refuse(in.call.offset, "DISTINCT with an ORDER BY other than that of the text",
                        "take the distinct rows in a subquery");
    in.call.order.clear();
  }
  in.first() = Cast(in.context, std::move(in.first()), kVarchar);
  in.out.type = kVarchar;
  TakeOrder(in);
}

void BindIncrease(Aggregation& in) {
  in.first() = AsDouble(in.context, std::move(in.first()));
  if (in.call.order.empty() && in.call.time) in.call.order.push_back({*in.call.time});
  if (in.call.is_distinct) in.context.Refuse(in.call.offset, "increase(DISTINCT …)");
  in.out.type = kDouble;
  TakeOrder(in);
}

void BindQuantile(Aggregation& in) {
  Context& context = in.context;
  if (!in.call.order.empty() && in.call.order.front().descending)
    context.Refuse(in.call.offset, "a quantile with ORDER BY … DESC", "take 1 less the quantile");
  double& quantile = in.out.output.finalizer.quantile = in.function.quantile;
  if (in.call.arguments.size() == 2) {
    const Value given = AsDouble(context, std::move(in.call.arguments[1]));
    quantile = RequireConstant(context, given, "a quantile").value_or(Constant()).number;
    if (std::clamp(quantile, 0.0, 1.0) != quantile)
      context.Mistake(given.offset, "a quantile must be from 0 to 1");
    in.call.arguments.pop_back();
  }
  Value& value = in.first();
  if (value.is(kVarchar) && !value.adapts)
    context.Refuse(value.offset, "a quantile of text", "add a CAST");
  value = AsMeasure(context, std::move(value));
  const bool is_discrete = in.function.reading == Reading::kDiscrete;
  if (is_discrete && value.type.is_integer()) {
    value = Cast(context, std::move(value), kBigInt);
    in.out.state.tag = kIntegerValuesState;
  } else if (!is_discrete && value.type.is_numeric()) {
    value = AsDouble(context, std::move(value));
  }
  in.out.type = value.is(kDate) && !is_discrete ? kTimestamp : value.type;
}

void BindSketch(Aggregation& in) {
  in.context.Need(in.first(), {.matched = true});
  in.call.is_distinct = false;
  in.out.type = kBigInt;
}

constexpr std::string_view kSketchState = "quantile sketch";

constexpr SqlAggregate kSqlAggregates[] = {
    {"count", {"a?"}, "count", BindCount, "present"},
    {"count_if countif", {"b"}, "countIf", BindSum, kSumState, Reading::kSumOrNull},
    {"sum", {"n"}, "sum", BindSum, kSumState, Reading::kSumOrNull},
    {"avg mean", {"n"}, "mean", BindSum, kSumState, Reading::kMean},
    {"min", {"a"}, "min", BindBounds, "bounds", Reading::kMin},
    {"max", {"a"}, "max", BindBounds, "bounds", Reading::kMax},
    {"bool_and", {"b"}, "boolAnd", BindBounds, "bounds", Reading::kMin},
    {"bool_or", {"b"}, "boolOr", BindBounds, "bounds", Reading::kMax},
    {"stddev stddev_samp", {"n"}, "stddev", BindMoments, "moments"},
    {"stddev_pop", {"n"}, "", BindMoments, "moments", Reading::kPopulationDeviation},
    {"variance var_samp", {"n"}, "variance", BindMoments, "moments", Reading::kVariance},
    {"var_pop", {"n"}, "", BindMoments, "moments", Reading::kPopulationVariance},
    {"corr", {"nn"}, "corr", BindMoments, "correlation"},
    {"covar_samp", {"nn"}, "", BindMoments, "correlation", Reading::kVariance},
    {"covar_pop", {"nn"}, "", BindMoments, "correlation", Reading::kPopulationVariance},
    {"first arbitrary", {"a"}, "first", BindPick, "first row"},
    {"last", {"a"}, "last", BindPick, "last row"},
    {"any_value", {"a"}, "anyValue", BindPick, "first value"},
    {"arg_min argmin min_by", {"aa"}, "argMin", BindPick, "least row"},
    {"arg_max argmax max_by", {"aa"}, "argMax", BindPick, "greatest row"},
    {"string_agg group_concat listagg", {"as?"}, "stringAgg", BindStringAgg, "sequence"},
    {"increase", {"n"}, "increase", BindIncrease, "sequence"},
    {"median", {"n"}, "median", BindQuantile, kValuesState, Reading::kOnly, 0.5},
    {"quantile_cont", {"nn"}, "quantileCont", BindQuantile, kValuesState},
    {"quantile_disc quantile",
     {"nn"},
     "quantileDisc",
     BindQuantile,
     kValuesState,
     Reading::kDiscrete},
    {"approx_quantile", {"nn"}, "approxQuantile", BindQuantile, kSketchState},
    {"p50", {"n"}, "p50", BindQuantile, kSketchState, Reading::kOnly, 0.5},
    {"p90", {"n"}, "p90", BindQuantile, kSketchState, Reading::kOnly, 0.9},
    {"p95", {"n"}, "p95", BindQuantile, kSketchState, Reading::kOnly, 0.95},
    {"p99", {"n"}, "p99", BindQuantile, kSketchState, Reading::kOnly, 0.99},
    {"approx_count_distinct", {"a"}, "approxDistinct", BindSketch, "distinct sketch"},
};

const SqlAggregate* FindAggregate(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kSqlAggregates, [&](const SqlAggregate& each) { return IsAmong(name, each.names); });
  return found == std::end(kSqlAggregates) ? nullptr : found;
}

}  // namespace

bool IsAggregate(std::string_view name) { return FindAggregate(name) != nullptr; }

bool IsApproximate(std::string_view name) {
  const SqlAggregate* function = FindAggregate(name);
  return function != nullptr && (function->state == kSketchState || function->bind == BindSketch);
}

void ListAggregates(std::vector<FunctionInfo>& list) {
  for (const SqlAggregate& each : kSqlAggregates)
    ListUnder(each.names, "aggregate", each.parameters, each.older_name, list);
}

AggregateBinding BindAggregate(Context& context, AggregateCall call) {
  const SqlAggregate& function = *FindAggregate(call.name);
  AggregateBinding out{.state = {std::string(function.state)},
                       .output = {.finalizer = {function.reading}}};
  if (!CheckArgumentCount(context, call.name, function.parameters, call.arguments.size(),
                          call.offset))
    return out;
  if (call.filter) out.state.filter = AsCondition(context, *std::move(call.filter)).bound;
  Aggregation in{context, function, std::move(call), out};
  function.bind(in);
  for (Value& argument : in.call.arguments) {
    if (argument.is(kNull)) argument = NullOf(kNull, 0);
  }
  const bool counts = function.bind == BindCount || function.bind == BindSketch;
  out.stored = counts ? Type::kNumber : out.type.stored();
  if (in.call.is_distinct && in.call.arguments.size() > 1)
    context.Refuse(in.call.offset, absl::StrCat(in.call.name, "(DISTINCT …)"));
  if (in.call.is_distinct) {
    out.output.over_distinct = std::exchange(out.state.tag, kDistinctState);
    out.state.needs_order = false;
  }
  out.state.arguments = BoundOf(std::move(in.call.arguments));
  return out;
}

Value AggregateBinding::ValueOf(const Context& context, BoundExpression column,
                                size_t offset) const {
  Value value{std::move(column), type, offset};
  return stored == type.stored() ? value : AsBigInt(context, std::move(value));
}

BoundExpression RankBy(Context& context, std::vector<OrderKey> keys) {
  BoundExpressions operands;
  for (OrderKey& key : keys) {
    BoundExpression value = AsOrdered(context, std::move(key.value)).bound;
    if (keys.size() == 1 && !key.nulls_first && !key.descending) return value;
    // Unlike 0 - x, this cannot overflow.
    if (keys.size() == 1 && !key.nulls_first && !IsString(value.type)) {
      const Type type = value.type;
      return BoundExpression::Arithmetic(
          '-', BoundExpression::Literal(type, Constant::From({IsInteger(type) ? -1.0 : 0.0})),
          std::move(value));
    }
    operands.push_back(std::move(value));
    operands.push_back(BoundExpression::Number(key.descending));
    operands.push_back(BoundExpression::Number(key.nulls_first));
  }
  return BoundExpression::Call("sort key", Type::kText, std::move(operands));
}

}  // namespace millrace::sql
