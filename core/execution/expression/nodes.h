// The kinds of Expr. Operands must already have the types that each one needs.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/execution/expression/expr.h"

namespace millrace {

struct Environment;

ExprPtr MakeColumn(Type type, size_t index);
ExprPtr MakeConstant(Type type, Scalar value);

// ---- Numbers.

// `operators[i]`, one of + - * / %, applies operand i + 1.
ExprPtr MakeArithmetic(Type type, std::string operators, Exprs operands);

// Fills `out` from one array for each operand.
using NumberKernel =
    std::function<void(std::span<const double* const> operands, std::span<double> out)>;
ExprPtr MakeNumberCall(Type type, NumberKernel kernel, Exprs operands);

// ---- Conditions.

ExprPtr MakeNumberComparison(Comparison comparison, ExprPtr left, ExprPtr right);
ExprPtr MakeAll(Exprs conditions);
ExprPtr MakeAny(Exprs conditions);
ExprPtr MakeNot(ExprPtr condition);
ExprPtr MakeIsPresent(ExprPtr operand);

// ---- Strings.

// A string that it returns may be a view of an argument or of `scratch`.
using ScalarFunction =
    std::function<Scalar(std::span<const Scalar> arguments, std::string& scratch)>;

// Runs once a label if one string is all that varies, and otherwise once a row. One that gives
// strings needs an `environment`, against which the texts that it keeps count.
ExprPtr MakeScalarCall(Type type, ScalarFunction function, Exprs operands,
                       Environment* environment = nullptr);

}  // namespace millrace
