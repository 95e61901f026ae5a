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

}  // namespace millrace
