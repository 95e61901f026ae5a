#include "core/function/aggregate/state_array.h"

#include <array>

namespace millrace {

const uint32_t* OnlyGroup() {
  // A const array would be stored in the module.
  static std::array<uint32_t, kBatchRows> zeros;
  return zeros.data();
}

absl::Status RequireNumbers(const Binder& binder, const ParsedExpression& call,
                            BoundAggregate& bound) {
  BoundExpression& argument = bound.arguments[0];
  if (argument.type == Type::kBool) return absl::OkStatus();
  return binder.Require(Type::kNumber, call.operands[0], argument);
}

absl::Status TakeQuantile(const Binder& binder, const ParsedExpression& call,
                          BoundAggregate& bound) {
  MR_RETURN_IF_ERROR(binder.Require(Type::kNumber, call.operands[1], bound.arguments[1]));
  const double quantile = bound.finalizer.quantile = bound.arguments[1].value.number;
  bound.arguments.pop_back();
  if (quantile >= 0 && quantile <= 1) return absl::OkStatus();
  return binder.Error(call.operands[1], "a quantile must be a constant from 0 to 1");
}

}  // namespace millrace
