#include "core/function/aggregate/exact_quantile.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

// Integers give only discrete quantiles.
template <typename Value>
struct ValuesState {
  void Add(const AggregateInput& in, size_t row) {
    if (!in.values.Has(row)) return;
    if constexpr (std::is_same_v<Value, double>) {
      values.push_back(in.values.numbers[row]);
    } else {
      values.push_back(in.values.integers[row]);
    }
  }
  void Merge(const ValuesState& other) {
    values.insert(values.end(), other.values.begin(), other.values.end());
  }
  Scalar Read(const Finalizer& finalizer) const {
    if (values.empty()) return {};
    const QuantilePlace place = QuantilePlace::Among(values.size(), finalizer);
    const auto low = values.begin() + static_cast<ptrdiff_t>(place.rank);
    std::ranges::nth_element(values, low);
    if constexpr (std::is_same_v<Value, double>) {
      return {place.Between(*low, *std::min_element(low + (place.fraction > 0), values.end()))};
    } else {
      return {.integer = *low};
    }
  }
  size_t HeapBytes() const { return values.capacity() * sizeof(Value); }
  void Save(WireWriter& out) const { out.PutVector(values); }
  void Load(WireReader& in, uint8_t /*version*/) { values = in.GetVector<Value>(); }

  mutable std::vector<Value> values;  // In no order, so reading may change that.
};

constexpr StateType kValuesStates[] = {
    {kValuesState, 1, Accumulate<ValuesState<double>>, false, /*grows=*/true},
    {kIntegerValuesState, 1, Accumulate<ValuesState<int64_t>>, false, /*grows=*/true},
};

template <Finalizer::Kind kKind>
absl::Status BindExactQuantile(const Binder& binder, const ParsedExpression& call,
                               BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(RequireNumbers(binder, call, bound));
  BoundExpression& argument = bound.arguments[0];
  if (kKind != Finalizer::Kind::kDiscrete || argument.type != Type::kInteger)
    CastToNumber(argument);
  bound.type = argument.type == Type::kBool ? Type::kNumber : argument.type;
  bound.state = bound.type == Type::kInteger ? kIntegerValuesState : kValuesState;
  bound.finalizer = {kKind, 0.5};
  bound.window_substitute = bound.arguments.size() == 1 ? "p50" : "approxQuantile";
  return bound.arguments.size() == 1 ? absl::OkStatus() : TakeQuantile(binder, call, bound);
}

constexpr AggregateSignature kExactQuantileFunctions[] = {
    {"median", {"n"}, BindExactQuantile<Finalizer::Kind::kOnly>},
    {"quantileCont", {"nn"}, BindExactQuantile<Finalizer::Kind::kOnly>},
    {"quantileDisc", {"nn"}, BindExactQuantile<Finalizer::Kind::kDiscrete>},
};

}  // namespace

QuantilePlace QuantilePlace::Among(size_t count, const Finalizer& finalizer) {
  const auto size = static_cast<double>(count);
  if (finalizer.kind == Finalizer::Kind::kDiscrete) {
    // As a decimal, 0.07 of 100 is exactly 7.
    constexpr double kJustUnder = 1 - 0x1p-51;
    return {static_cast<size_t>(std::max(std::ceil(finalizer.quantile * size * kJustUnder), 1.0)) -
            1};
  }
  const double place = finalizer.quantile * (size - 1);
  return {static_cast<size_t>(place), place - std::floor(place)};
}

AggregateFamily ExactQuantileAggregates() { return {kExactQuantileFunctions, kValuesStates}; }

}  // namespace millrace
