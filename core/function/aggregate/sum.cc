#include <algorithm>
#include <numeric>

#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

struct SumState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (!IsMissing(value)) Include(value);
  }
  void Include(double value) {
    sum += value;
    ++count;
  }
  void Merge(const SumState& other) {
    sum += other.sum;
    count += other.count;
  }
  double Read(const Finalizer& finalizer) const {
    if (finalizer.kind == Finalizer::Kind::kSumOrNull && count == 0) return kMissing;
    return finalizer.kind == Finalizer::Kind::kMean ? sum / static_cast<double>(count) : sum;
  }

  double sum = 0;
  uint64_t count = 0;
};

struct SumAndRowCountState {
  void Add(const AggregateInput& in, size_t row) {
    const double value = in.values.numbers[row];
    if (IsMissing(value)) {
      ++missing;
    } else {
      present.Include(value);
    }
  }
  void Merge(const SumAndRowCountState& other) {
    present.Merge(other.present);
    missing += other.missing;
  }
  double Read(const Finalizer& finalizer) const {
    return finalizer.kind == Finalizer::Kind::kRows ? static_cast<double>(present.count + missing)
                                                    : present.Read(finalizer);
  }

  SumState present;
  uint64_t missing = 0;
};

// A sum with no groups. A row's lane comes from its ordinal, so that neither the vector width nor
// the cut of batches changes the rounding.
struct LaneSumState {
  void AddRows(const AggregateInput& in, Mask rows) {
    const std::span<const double> values(in.values.numbers, in.batch.size);
    if (in.batch.ordinals != nullptr) {
      rows &= Present(values);
      rows.ForEach([&](size_t row) { lanes[in.batch.ordinals[row] % kSumLanes] += values[row]; });
      count += rows.Count();
      return;
    }
    const auto turn = static_cast<ptrdiff_t>(in.batch.ordinal % kSumLanes);
    SumLanes turned;
    const auto add = [&] {
      std::ranges::rotate_copy(lanes, lanes.begin() + turn, turned.begin());
      AddToLanes(values, rows, turned);
    };
    // A missing value shows in its lane, so the usual batch needs no search for one.
    add();
    if (std::ranges::any_of(turned, IsMissing)) {
      rows &= Present(values);
      add();
    }
    std::ranges::rotate_copy(turned, turned.end() - turn, lanes.begin());
    count += rows.Count();
  }
  void Merge(const LaneSumState& other) {
    for (size_t i = 0; i < kSumLanes; ++i) lanes[i] += other.lanes[i];
    count += other.count;
  }
  double Read(const Finalizer& finalizer) const {
    return SumState{std::accumulate(lanes.begin(), lanes.end(), 0.0), count}.Read(finalizer);
  }

  SumLanes lanes{};
  uint64_t count = 0;
};

// It would take 2^64 rows to overflow, if they are of 64 bits. Whoever gives it wider ones must see
// to their size.
struct IntegerSumState {
  void Add(const AggregateInput& in, size_t row) {
    Merge({in.values.IntegerAt(row), in.values.nulls == nullptr || in.values.nulls[row] == 0});
  }
  // It wraps, since a damaged state can hold anything.
  void Merge(const IntegerSumState& other) {
    __builtin_add_overflow(sum, other.sum, &sum);
    __builtin_add_overflow(count, other.count, &count);
  }
  Scalar Read(const Finalizer& finalizer) const {
    if (finalizer.kind == Finalizer::Kind::kSumOrNull && count == 0) return {};
    if (finalizer.kind != Finalizer::Kind::kMean) return {.integer = sum};
    return {static_cast<double>(sum) / static_cast<double>(count)};
  }

  Int128 sum = 0;
  Int128 count = 0;  // As wide as the sum, which leaves no padding.
};

constexpr StateType kSumStates[] = {
    {kSumState, 1,
     [](bool keyed) { return (keyed ? Accumulate<SumState> : Accumulate<LaneSumState>)(keyed); }},
    {kSumAndRowCountState, 1, Accumulate<SumAndRowCountState>},
    {"integer sum", 1, Accumulate<IntegerSumState>},
};

absl::Status BindSum(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(RequireNumbers(binder, call, bound));
  // Amounts too long for 64 bits, such as those in wei, add up as numbers do.
  if (bound.arguments[0].type == Type::kHugeInt &&
      bound.arguments[0].kind == BoundExpression::Kind::kColumn)
    CastToNumber(bound.arguments[0]);
  if (bound.arguments[0].type == Type::kHugeInt)
    return binder.Error(call.operands[0], "only integers of up to 64 bits can be added up");
  const bool exact = bound.arguments[0].type == Type::kInteger;
  bound.state = exact ? "integer sum" : kSumState;
  bound.type = exact ? Type::kHugeInt : Type::kNumber;
  return absl::OkStatus();
}

absl::Status BindMean(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(BindSum(binder, call, bound));
  bound.finalizer.kind = Finalizer::Kind::kMean;
  bound.type = bound.arguments[0].type == Type::kDate ? Type::kDate : Type::kNumber;
  return absl::OkStatus();
}

absl::Status BindRate(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound) {
  bound.per_second = true;
  bound.state = kRowCountState;
  if (bound.arguments.empty()) return absl::OkStatus();
  CastToNumber(bound.arguments[0]);
  return BindSum(binder, call, bound);
}

constexpr AggregateSignature kSumFunctions[] = {
    {"rate", {"n?"}, BindRate},
    {"sum", {"n"}, BindSum},
    {"mean", {"n"}, BindMean},
};

}  // namespace

AggregateFamily SumAggregates() { return {kSumFunctions, kSumStates}; }

}  // namespace millrace
