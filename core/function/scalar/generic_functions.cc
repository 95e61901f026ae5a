// The functions that take any type.

#include <utility>

#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

absl::Status BindIsMissing(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                           BoundExpression& bound) {
  bound.kind = BoundExpression::Kind::kIsPresent;
  bound = BoundExpression::Unary(BoundExpression::Kind::kNot, Type::kBool, std::move(bound));
  return absl::OkStatus();
}

absl::Status BindIn(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  bound.kind = BoundExpression::Kind::kIn;
  return binder.Unify(bound.operands, call).status();
}

void FirstPresentNumbers(std::span<const double* const> in, std::span<double> out) {
  std::ranges::fill(out, kMissing);
  for (const double* values : in) {
    for (size_t row = 0; row < out.size(); ++row)
      out[row] = IsMissing(out[row]) ? values[row] : out[row];
  }
}

Scalar FirstPresent(const RowArguments& in) {
  const auto found = std::ranges::find(in.values, false, &Scalar::missing);
  return found == in.values.end() ? Scalar{} : *found;
}

constexpr ScalarFunction kGenericFunctions[] = {
    {{"isMissing", {"a"}, Type::kBool, BindIsMissing}},
    {{"coalesce", {"aa*"}, Type::kNumber, UnifyArguments}, FirstPresentNumbers, FirstPresent, true},
    {{"in", {"aa*"}, Type::kBool, BindIn}},
};

}  // namespace

absl::Status UnifyArguments(const Binder& binder, const ParsedExpression& call,
                            BoundExpression& bound) {
  MR_ASSIGN_OR_RETURN(bound.type, binder.Unify(bound.operands, call));
  return absl::OkStatus();
}

std::span<const ScalarFunction> GenericFunctions() { return kGenericFunctions; }

}  // namespace millrace
