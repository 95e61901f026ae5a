// The functions of the expression language, other than aggregates.

#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "core/execution/expression/nodes.h"
#include "core/planner/binder.h"

namespace millrace {

// A call whose arguments are bound and agree with the function's signature.
struct FunctionCall {
  const Binder& binder;
  const ParsedExpression& syntax;
  Exprs arguments;
};

struct Function {
  std::string_view name;

  // A letter for each parameter: n for a number, d for a date (either will do
  // for both), s for a string, a for anything. The last may be followed by ? if
  // it is optional, or * if it can repeat.
  std::string_view signature;

  absl::StatusOr<ExprPtr> (*make)(FunctionCall& call);
};

// Makes a function of one number or date.
template <Type kResult, auto kFunction>
absl::StatusOr<ExprPtr> Unary(FunctionCall& call) {
  const auto kernel = [](std::span<const double* const> in, std::span<double> out) {
    std::transform(in[0], in[0] + out.size(), out.begin(), kFunction);
  };
  return MakeNumberCall(kResult, kernel, std::move(call.arguments));
}

std::span<const Function> NumberFunctions();
std::span<const Function> StringFunctions();
std::span<const Function> TimeFunctions();

absl::StatusOr<ExprPtr> BindFunction(const Binder& binder, const ParsedExpression& call);

// The type that `call` needs as its argument `index`, if it needs one.
std::optional<Type> ParameterType(const ParsedExpression& call, size_t index);

}  // namespace millrace
