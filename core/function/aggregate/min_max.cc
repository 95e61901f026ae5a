#include <algorithm>
#include <limits>
#include <string>

#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

bool WantsMin(const Finalizer& finalizer) { return finalizer.kind == Finalizer::Kind::kMin; }

struct BoundsState {
  void Add(const AggregateInput& in, size_t row) { bounds.Include(in.values.numbers[row]); }
  void AddRows(const AggregateInput& in, const Mask& rows) {
    bounds.Include(FindBounds({in.values.numbers, in.batch.size}, rows));
  }
  void Merge(const BoundsState& other) { bounds.Include(other.bounds); }
  double Read(const Finalizer& finalizer) const {
    if (bounds.empty()) return kMissing;
    return WantsMin(finalizer) ? bounds.min : bounds.max;
  }

  Bounds bounds;
};

struct IntegerBoundsState {
  void Add(const AggregateInput& in, size_t row) {
    if (in.values.Has(row)) Merge({in.values.IntegerAt(row), in.values.IntegerAt(row)});
  }
  void Merge(const IntegerBoundsState& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
  Scalar Read(const Finalizer& finalizer) const {
    return min > max ? Scalar{} : Scalar{.integer = WantsMin(finalizer) ? min : max};
  }

  Int128 min = std::numeric_limits<Int128>::max();
  Int128 max = std::numeric_limits<Int128>::min();
};

struct StringBoundsState {
  void Add(const AggregateInput& in, size_t row) {
    if (const auto text = in.values.StringAt(row)) Include(*text);
  }
  void Include(std::string_view text) {
    if (!present || text < min) min = text;
    if (!present || text > max) max = text;
    present = true;
  }
  void Merge(const StringBoundsState& other) {
    if (!other.present) return;
    Include(other.min);
    Include(other.max);
  }
  Scalar Read(const Finalizer& finalizer) const {
    return present ? Scalar{.text = WantsMin(finalizer) ? min : max} : Scalar{};
  }
  size_t HeapBytes() const { return min.size() + max.size(); }
  void Save(WireWriter& out) const {
    out.Put<uint8_t>(present);
    out.PutText(min);
    out.PutText(max);
  }
  void Load(WireReader& in, uint8_t /*version*/) {
    present = in.Get<uint8_t>() != 0;
    min = in.GetText();
    max = in.GetText();
  }

  bool present = false;
  std::string min;
  std::string max;
};

constexpr StateType kBoundsStates[] = {
    {"bounds", 1, Accumulate<BoundsState>},
    {"integer bounds", 1, Accumulate<IntegerBoundsState>},
    {"string bounds", 1, Accumulate<StringBoundsState>},
};

template <Finalizer::Kind kEnd>
absl::Status BindBound(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                       BoundAggregate& bound) {
  bound.type = bound.arguments[0].type;
  bound.finalizer.kind = kEnd;
  bound.state = "bounds";
  if (IsInteger(bound.type)) bound.state = "integer bounds";
  if (IsString(bound.type)) bound.state = "string bounds";
  return absl::OkStatus();
}

template <Finalizer::Kind kEnd>
absl::Status BindBoundOfBools(const Binder& binder, const ParsedExpression& call,
                              BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(binder.Require(Type::kBool, call.operands[0], bound.arguments[0]));
  return BindBound<kEnd>(binder, call, bound);
}

constexpr AggregateSignature kBoundsFunctions[] = {
    {"boolAnd", {"a"}, BindBoundOfBools<Finalizer::Kind::kMin>},
    {"boolOr", {"a"}, BindBoundOfBools<Finalizer::Kind::kMax>},
    {"min", {"o"}, BindBound<Finalizer::Kind::kMin>},
    {"max", {"o"}, BindBound<Finalizer::Kind::kMax>},
};

}  // namespace

AggregateFamily MinMaxAggregates() { return {kBoundsFunctions, kBoundsStates}; }

}  // namespace millrace
