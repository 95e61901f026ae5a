#include "core/function/aggregate/state_array.h"
#include "core/function/sketch/quantile_sketch.h"

namespace millrace {
namespace {

struct QuantileSketchState : SketchState<QuantileSketch> {
  void Add(const AggregateInput& in, size_t row) {
    if (!IsMissing(in.values.numbers[row])) sketch.Add(in.values.numbers[row]);
  }
  double Read(const Finalizer& finalizer) const { return sketch.Quantile(finalizer.quantile); }
};

constexpr StateType kQuantileStates[] = {
    {"quantile sketch", 1, Accumulate<QuantileSketchState>, false, /*grows=*/true}};

template <int kPercent>
absl::Status BindPercentile(const Binder& binder, const ParsedExpression& call,
                            BoundAggregate& bound) {
  bound.state = "quantile sketch";
  bound.finalizer.quantile = kPercent / 100.0;
  if (bound.arguments[0].type == Type::kDate) bound.type = Type::kDate;
  CastToNumber(bound.arguments[0]);
  return RequireNumbers(binder, call, bound);
}

absl::Status BindQuantile(const Binder& binder, const ParsedExpression& call,
                          BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(BindPercentile<0>(binder, call, bound));
  return TakeQuantile(binder, call, bound);
}

constexpr AggregateSignature kQuantileFunctions[] = {
    {"approxQuantile", {"nn"}, BindQuantile}, {"p50", {"n"}, BindPercentile<50>},
    {"p90", {"n"}, BindPercentile<90>},       {"p95", {"n"}, BindPercentile<95>},
    {"p99", {"n"}, BindPercentile<99>},
};

}  // namespace

AggregateFamily QuantileAggregates() { return {kQuantileFunctions, kQuantileStates}; }

}  // namespace millrace
