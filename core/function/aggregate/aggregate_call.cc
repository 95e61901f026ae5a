#include "core/function/aggregate/aggregate_call.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace millrace {
namespace {

using enum StateKind;
using enum Reading::Figure;

struct Aggregate {
  std::string_view name;
  size_t fewest_arguments;
  size_t most_arguments;
  StateKind state;  // When it has an argument, of a numeric type.
  Reading reading = {};
};

constexpr Aggregate kAggregates[] = {
    {"count", 0, 1, kPresentCount},
    {"rate", 0, 1, kSum},
    {"sum", 1, 1, kSum},
    {"mean", 1, 1, kSum, {kMean}},
    {"min", 1, 1, kBounds, {kMin}},
    {"max", 1, 1, kBounds, {kMax}},
    {"stddev", 1, 1, kMoments},
    {"first", 1, 2, kFirst},
    {"last", 1, 2, kLast},
    {"countDistinct", 1, 1, kDistinctValues},
    {"approxDistinct", 1, 1, kDistinctSketch},
    {"approxQuantile", 2, 2, kQuantileSketch},
    {"p50", 1, 1, kQuantileSketch, {.quantile = 0.5}},
    {"p90", 1, 1, kQuantileSketch, {.quantile = 0.9}},
    {"p95", 1, 1, kQuantileSketch, {.quantile = 0.95}},
    {"p99", 1, 1, kQuantileSketch, {.quantile = 0.99}},
};

static_assert(std::ranges::equal(kAggregates, kAggregateNames, {}, &Aggregate::name));

// Suits the state and the result's type to the argument's.
absl::Status ApplyArgumentType(const Binder& rows, const ParsedExpression& call,
                               AggregateCall& bound) {
  const Type type = bound.argument->type();
  const bool needs_numbers =
      bound.state == kSum || bound.state == kMoments || bound.state == kQuantileSketch;
  if (needs_numbers && IsString(type)) return rows.BindAs(call.operands[0], Type::kNumber).status();

  const bool picks_a_value =
      bound.state == kBounds || bound.state == kFirst || bound.state == kLast;
  const bool is_central = bound.state == kQuantileSketch || bound.reading.figure == kMean;
  if (picks_a_value || (is_central && type == Type::kDate)) bound.type = type;
  if (bound.state == kPresentCount && type == Type::kBool) bound.state = kTrueCount;
  if (bound.state == kBounds && IsString(type)) bound.state = kStringBounds;
  return absl::OkStatus();
}

absl::Status BindSecondArgument(const Binder& rows, const ParsedExpression& second,
                                AggregateCall& bound) {
  MR_ASSIGN_OR_RETURN(ExprPtr value, rows.BindAs(second, Type::kNumber));
  if (bound.state != kQuantileSketch) {
    bound.order = std::move(value);
    bound.state_fingerprint += second.Fingerprint();
    return absl::OkStatus();
  }
  const double quantile = bound.reading.quantile = value->constant().value_or(Scalar{}).number;
  if (quantile >= 0 && quantile <= 1) return absl::OkStatus();
  return rows.Error(second, "a quantile must be a constant from 0 to 1");
}

}  // namespace

absl::StatusOr<AggregateCall> BindAggregateCall(const Binder& rows, const ParsedExpression& call) {
  const Aggregate* aggregate = std::ranges::find(kAggregates, call.text, &Aggregate::name);
  if (aggregate == std::end(kAggregates))
    return rows.Error(call, absl::StrCat(Quoted(call.text), " is not an aggregate"));
  MR_RETURN_IF_ERROR(
      rows.CheckArgumentCount(call, aggregate->fewest_arguments, aggregate->most_arguments));

  AggregateCall bound{.reading = aggregate->reading, .per_second = call.text == "rate"};
  if (call.operands.empty()) return bound;
  bound.state = aggregate->state;
  MR_ASSIGN_OR_RETURN(bound.argument, rows.Bind(call.operands[0]));
  MR_RETURN_IF_ERROR(ApplyArgumentType(rows, call, bound));
  bound.state_fingerprint =
      absl::StrCat(static_cast<int>(bound.state), call.operands[0].Fingerprint());
  if (call.operands.size() == 2)
    MR_RETURN_IF_ERROR(BindSecondArgument(rows, call.operands[1], bound));
  return bound;
}

}  // namespace millrace
