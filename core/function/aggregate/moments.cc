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
  double Read(const Finalizer& /*finalizer*/) const {
    return count < 2 ? kMissing
                     : std::sqrt(std::max(squares - (sum * sum / count), 0.0) / (count - 1));
  }

  double count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
};

constexpr StateType kMomentsStates[] = {{"moments", 1, Accumulate<MomentsState>}};

absl::Status BindStddev(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound) {
  bound.state = "moments";
  CastToNumber(bound.arguments[0]);
  return RequireNumbers(binder, call, bound);
}

constexpr AggregateSignature kMomentsFunctions[] = {{"stddev", {"n"}, BindStddev}};

}  // namespace

AggregateFamily MomentAggregates() { return {kMomentsFunctions, kMomentsStates}; }

}  // namespace millrace
