#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

// The first or last value by (order, ordinal). A row with no order wins only against others that
// have none. With `kExact`, the value and the order may be integers.
template <bool kTakesLast, bool kExact>
struct EndState {
  using Order = std::conditional_t<kExact, Int128, double>;
  using Place = std::pair<Order, uint64_t>;

  static Order OrderAt(const Vector& order, size_t row) {
    if (order.is_float() && order.numbers == nullptr) return 0;
    if constexpr (kExact) {
      using Limits = std::numeric_limits<Int128>;
      if (!order.Has(row)) return kTakesLast ? Limits::min() : Limits::max();
      return order.is_float() ? OrderedBits(order.numbers[row]) : order.IntegerAt(row);
    } else {
      if (IsMissing(order.numbers[row])) return kTakesLast ? -kInfinity : kInfinity;
      return order.numbers[row];
    }
  }

  bool IsBeatenBy(const Place& other) const {
    return !present || (kTakesLast ? place < other : other < place);
  }
  void Add(const AggregateInput& in, size_t row) {
    const Place candidate = {OrderAt(in.order, row), in.batch.OrdinalAt(row)};
    if (!IsBeatenBy(candidate) || !in.values.Has(row)) return;
    if (in.values.is_float()) {
      number = in.values.numbers[row];
    } else if (in.values.is_string()) {
      text = (*in.values.labels)[in.values.codes[row]];
    } else if constexpr (kExact) {
      integer = in.values.IntegerAt(row);
    }
    place = candidate;
    present = true;
  }
  void Merge(const EndState& other) {
    if (other.present && IsBeatenBy(other.place)) *this = other;
  }
  Scalar Read(const Finalizer& /*finalizer*/) const {
    return present ? Scalar{number, text, integer} : Scalar{};
  }
  size_t HeapBytes() const { return text.size(); }
  void Save(WireWriter& out) const {
    out.Put<uint8_t>(present);
    out.Put(place.first);
    out.Put(place.second);
    out.Put(number);
    out.PutText(text);
    if constexpr (kExact) out.Put(integer);
  }
  void Load(WireReader& in, uint8_t /*version*/) {
    present = in.Get<uint8_t>() != 0;
    place = {in.Get<Order>(), in.Get<uint64_t>()};
    number = in.Get<double>();
    text = in.GetText();
    if constexpr (kExact) integer = in.Get<Int128>();
  }

  bool present = false;
  std::conditional_t<kExact, Int128, uint8_t> integer = 0;
  Place place;
  double number = kMissing;
  std::string text;
};

// Indexed by 2 * exact + last.
constexpr StateType kEndStates[] = {
    {"first", 1, Accumulate<EndState<false, false>>},
    {"last", 1, Accumulate<EndState<true, false>>},
    {"integer first", 1, Accumulate<EndState<false, true>>},
    {"integer last", 1, Accumulate<EndState<true, true>>},
};

template <bool kTakesLast>
absl::Status BindEnd(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound) {
  if (bound.arguments.size() == 2)
    MR_RETURN_IF_ERROR(binder.Require(Type::kNumber, call.operands[1], bound.arguments[1]));
  bound.type = bound.arguments[0].type;
  bound.ordered = true;
  const bool exact = IsInteger(bound.type) || IsInteger(bound.arguments.back().type);
  bound.state = kEndStates[(2 * exact) + kTakesLast].tag;
  return absl::OkStatus();
}

constexpr AggregateSignature kEndFunctions[] = {
    {"first", {"an?"}, BindEnd<false>},
    {"last", {"an?"}, BindEnd<true>},
};

}  // namespace

AggregateFamily FirstLastAggregates() { return {kEndFunctions, kEndStates}; }

}  // namespace millrace
