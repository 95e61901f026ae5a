#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

enum class Counted : uint8_t { kRows, kPresent, kTrue };

template <Counted kCounted>
struct CountState {
  void Add(const AggregateInput& in, size_t row) {
    if constexpr (kCounted == Counted::kRows) {
      ++count;
    } else if constexpr (kCounted == Counted::kTrue) {
      count += in.values.numbers[row] > 0;
    } else {
      count += in.values.Has(row);
    }
  }
  void AddRows(const AggregateInput& in, Mask rows) {
    if constexpr (kCounted == Counted::kTrue) {
      rows &= Compare(Comparison::kGreater, {in.values.numbers, in.batch.size}, 0.0);
    } else if constexpr (kCounted == Counted::kPresent) {
      rows &= in.values.Present(in.batch.size);
    }
    count += rows.Count();
  }
  void Merge(const CountState& other) { count += other.count; }
  double Read(const Finalizer& /*finalizer*/) const { return static_cast<double>(count); }

  uint64_t count = 0;
};

constexpr StateType kCountStates[] = {
    {kRowCountState, 1, Accumulate<CountState<Counted::kRows>>},
    {"present", 1, Accumulate<CountState<Counted::kPresent>>},
    {"true", 1, Accumulate<CountState<Counted::kTrue>>},
};

absl::Status BindCount(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                       BoundAggregate& bound) {
  bound.state = kRowCountState;
  if (!bound.arguments.empty())
    bound.state = bound.arguments[0].type == Type::kBool ? "true" : "present";
  return absl::OkStatus();
}

absl::Status BindCountIf(const Binder& binder, const ParsedExpression& call,
                         BoundAggregate& bound) {
  bound.state = "true";
  return binder.Require(Type::kBool, call.operands[0], bound.arguments[0]);
}

constexpr AggregateSignature kCountFunctions[] = {
    {"count", {"a?"}, BindCount},
    {"countIf", {"a"}, BindCountIf},
};

}  // namespace

AggregateFamily CountAggregates() { return {kCountFunctions, kCountStates}; }

}  // namespace millrace
