#include <algorithm>
#include <cmath>

#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

// Sums of distances from the first value, which do not cancel as sums of the
// values themselves would when the spread is small beside the mean.
struct MomentsState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (IsMissing(value)) return;
    if (count++ == 0) origin = value;
    const double distance = value - origin;
    sum += distance;
    squares += distance * distance;
  }
  void Merge(const MomentsState& other) {
    if (other.count == 0) return;
    if (count == 0) origin = other.origin;
    const double shift = other.origin - origin;
    squares += other.squares + (shift * ((2 * other.sum) + (other.count * shift)));
    sum += other.sum + (other.count * shift);
    count += other.count;
  }
  double Spread() const { return std::max(squares - (sum * sum / count), 0.0); }
  double Read(const Finalizer& finalizer) const {
    using enum Finalizer::Kind;
    const bool is_sample = finalizer.kind == kOnly || finalizer.kind == kVariance;
    const double variance = count > is_sample ? Spread() / (count - is_sample) : kMissing;
    return finalizer.kind == kOnly || finalizer.kind == kPopulationDeviation ? std::sqrt(variance)
                                                                             : variance;
  }

  double count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
};

// Likewise for the rows that have both of two values.
struct CorrelationState {
  void Add(const AggregateInput& in, size_t row) {
    const double a = in.values.numbers[row];
    const double b = in.order.numbers[row];
    if (!IsMissing(a) && !IsMissing(b))
      Merge({{.count = 1, .origin = a}, {.count = 1, .origin = b}});
  }
  void Merge(const CorrelationState& other) {
    if (other.x.count == 0) return;
    x.Merge(other.x);
    y.Merge(other.y);
    const double x_shift = other.x.origin - x.origin;
    const double y_shift = other.y.origin - y.origin;
    products += other.products + (x_shift * other.y.sum) + (y_shift * other.x.sum) +
                (other.x.count * x_shift * y_shift);
  }
  double Read(const Finalizer& finalizer) const {
    using enum Finalizer::Kind;
    const double joint = products - (x.sum * y.sum / x.count);
    if (finalizer.kind == kPopulationVariance) return joint / x.count;
    if (finalizer.kind == kVariance) return x.count > 1 ? joint / (x.count - 1) : kMissing;
    const double spreads = std::sqrt(x.Spread()) * std::sqrt(y.Spread());
    return spreads > 0 ? std::clamp(joint / spreads, -1.0, 1.0) : kMissing;
  }

  MomentsState x;
  MomentsState y;
  double products = 0;
};

constexpr StateType kMomentsStates[] = {
    {"moments", 1, Accumulate<MomentsState>},
    {"correlation", 1, Accumulate<CorrelationState>},
};

template <Finalizer::Kind kKind>
absl::Status BindMoments(const Binder& binder, const ParsedExpression& call,
                         BoundAggregate& bound) {
  bound.state = "moments";
  bound.finalizer.kind = kKind;
  std::ranges::for_each(bound.arguments, CastToNumber);
  return RequireNumbers(binder, call, bound);
}

absl::Status BindCorrelation(const Binder& binder, const ParsedExpression& call,
                             BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(BindMoments<Finalizer::Kind::kOnly>(binder, call, bound));
  bound.state = "correlation";
  return binder.Require(Type::kNumber, call.operands[1], bound.arguments[1]);
}

constexpr AggregateSignature kMomentsFunctions[] = {
    {"stddev", {"n"}, BindMoments<Finalizer::Kind::kOnly>},
    {"variance", {"n"}, BindMoments<Finalizer::Kind::kVariance>},
    {"corr", {"nn"}, BindCorrelation},
};

}  // namespace

AggregateFamily MomentAggregates() { return {kMomentsFunctions, kMomentsStates}; }

}  // namespace millrace
