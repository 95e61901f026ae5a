#include "core/function/scalar/scalar_function.h"

#include <utility>

namespace millrace {

Scalar RowArguments::Keep(std::string text) const {
  return HasRoomFor(text.size()) ? Scalar{.text = state.text = std::move(text)} : Scalar{};
}

bool RowArguments::HasRoomFor(uint64_t bytes) const {
  if (bytes > kMaxComputedTextBytes)
    Fail(LimitExceeded("a function made a text longer than the limit of 16 MiB"));
  return bytes <= kMaxComputedTextBytes;
}

absl::Status UnifyArguments(const Binder& binder, const ParsedExpression& call,
                            BoundExpression& bound) {
  MR_ASSIGN_OR_RETURN(bound.type, binder.Unify(bound.operands, call));
  return absl::OkStatus();
}

}  // namespace millrace
