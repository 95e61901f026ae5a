#include "core/function/registry.h"

#include "absl/strings/match.h"

namespace millrace {

// Each line names the one function that a file of aggregate/ or scalar/ defines.
// clang-format off
#define MR_AGGREGATE_FAMILIES(FAMILY) \
  FAMILY(CountAggregates)             \
  FAMILY(SumAggregates)               \
  FAMILY(MinMaxAggregates)            \
  FAMILY(MomentAggregates)            \
  FAMILY(FirstLastAggregates)         \
  FAMILY(DistinctAggregates)          \
  FAMILY(PickAggregates)              \
  FAMILY(SequenceAggregates)          \
  FAMILY(ExactQuantileAggregates)     \
  FAMILY(QuantileAggregates)

#define MR_SCALAR_FAMILIES(FAMILY) \
  FAMILY(GenericFunctions)         \
  FAMILY(NumberFunctions)          \
  FAMILY(StringFunctions)          \
  FAMILY(RegexFunctions)           \
  FAMILY(JsonFunctions)            \
  FAMILY(CastFunctions)            \
  FAMILY(TimeFunctions)
// clang-format on

#define MR_DECLARE_AGGREGATES(name) AggregateFamily name();
#define MR_DECLARE_SCALARS(name) std::span<const ScalarFunction> name();
#define MR_LIST(name) name,

MR_AGGREGATE_FAMILIES(MR_DECLARE_AGGREGATES)
MR_SCALAR_FAMILIES(MR_DECLARE_SCALARS)

namespace {

constexpr AggregateFamily (*kAggregateFamilies[])() = {MR_AGGREGATE_FAMILIES(MR_LIST)};
constexpr std::span<const ScalarFunction> (*kScalarFamilies[])() = {MR_SCALAR_FAMILIES(MR_LIST)};

}  // namespace

const ScalarFunction* FindScalarFunction(std::string_view name) {
  for (const auto family : kScalarFamilies) {
    for (const ScalarFunction& function : family()) {
      if (function.signature.name == name) return &function;
    }
  }
  return nullptr;
}

const AggregateSignature* FindAggregateFunction(std::string_view name) {
  for (const auto family : kAggregateFamilies) {
    for (const AggregateSignature& function : family().functions) {
      if (function.name == name) return &function;
    }
  }
  return nullptr;
}

const StateType* FindStateType(std::string_view tag) {
  for (const auto family : kAggregateFamilies) {
    for (const StateType& state : family().states) {
      if (state.tag == tag) return &state;
    }
  }
  return nullptr;
}

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  for (const auto family : kAggregateFamilies) {
    for (const AggregateSignature& function : family().functions) names.emplace_back(function.name);
  }
  for (const auto family : kScalarFamilies) {
    for (const ScalarFunction& function : family()) names.emplace_back(function.signature.name);
  }
  std::erase_if(names, [](const std::string& name) { return absl::StrContains(name, ' '); });
  return names;
}

}  // namespace millrace
