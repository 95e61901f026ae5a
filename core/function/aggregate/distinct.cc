#include <algorithm>
#include <vector>

#include "core/base/hash.h"
#include "core/function/aggregate/state_array.h"
#include "core/function/sketch/distinct_sketch.h"

namespace millrace {
namespace {

struct DistinctValuesState {
  void Add(const AggregateInput& in, size_t row) {
    if (!in.values.Has(row)) return;
    switch (in.values.physical) {
      case PhysicalType::kFloat64: return InternBytes(Canonical(in.values.numbers[row]));
      case PhysicalType::kInt64: return InternBytes(in.values.integers[row]);
      case PhysicalType::kInt128: return InternBytes(in.values.huge_integers[row]);
      case PhysicalType::kString: seen.Intern((*in.values.labels)[in.values.codes[row]]);
    }
  }
  template <typename T>
  void InternBytes(const T& value) {
    seen.Intern({reinterpret_cast<const char*>(&value), sizeof(value)});
  }
  void Merge(const DistinctValuesState& other) {
    for (uint32_t code = 1; code < other.seen.size(); ++code) seen.Intern(other.seen[code]);
  }
  void Read(const Finalizer& finalizer, Column& out) const {
    if (finalizer.kind != Finalizer::Kind::kEach) return out.numbers.push_back(seen.size() - 1);
    std::vector<std::string_view> values;
    for (uint32_t code = 1; code < seen.size(); ++code) values.push_back(seen[code]);
    std::ranges::sort(values);  // So that their order does not depend on the workers.
    for (const std::string_view bytes : values) {
      switch (out.physical) {
        case PhysicalType::kFloat64: out.numbers.push_back(LoadAs<double>(bytes.data())); break;
        case PhysicalType::kInt64: out.PushInteger(LoadAs<int64_t>(bytes.data())); break;
        case PhysicalType::kInt128: out.PushInteger(LoadAs<Int128>(bytes.data())); break;
        case PhysicalType::kString: out.PushString(bytes);
      }
    }
  }
  size_t HeapBytes() const { return seen.MemoryBytes() - sizeof(seen); }
  void Save(WireWriter& out) const { seen.Save(out); }
  void Load(WireReader& in, uint8_t /*version*/) { seen = StringDictionary::Load(in); }

  StringDictionary seen;
};

struct DistinctSketchState : SketchState<DistinctSketch> {
  void Add(const AggregateInput& in, size_t row) {
    if (!in.values.Has(row)) return;
    if (in.values.is_string()) return sketch.Add(in.label_hashes[in.values.codes[row]]);
    sketch.Add(in.values.is_float() ? HashNumber(in.values.numbers[row])
                                    : HashInteger(in.values.IntegerAt(row)));
  }
  double Read(const Finalizer& /*finalizer*/) const { return sketch.Estimate(); }
};

constexpr StateType kDistinctStates[] = {
    {kDistinctState, 1, Accumulate<DistinctValuesState>, false, /*grows=*/true},
    {"distinct sketch", 1, Accumulate<DistinctSketchState>, /*hashes_labels=*/true, /*grows=*/true},
};

absl::Status BindCountDistinct(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                               BoundAggregate& bound) {
  bound.state = kDistinctState;
  bound.window_substitute = "approxDistinct";
  return absl::OkStatus();
}

absl::Status BindApproxDistinct(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                                BoundAggregate& bound) {
  bound.state = "distinct sketch";
  return absl::OkStatus();
}

constexpr AggregateSignature kDistinctFunctions[] = {
    {"countDistinct", {"a"}, BindCountDistinct},
    {"approxDistinct", {"a"}, BindApproxDistinct},
};

}  // namespace

AggregateFamily DistinctAggregates() { return {kDistinctFunctions, kDistinctStates}; }

}  // namespace millrace
