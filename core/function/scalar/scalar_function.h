// The functions of the expression language, other than aggregates.

#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "core/planner/binder.h"

namespace millrace {

// Fills `out` from one array of float64 for each argument.
using VectorKernel = void (*)(std::span<const double* const> arguments, std::span<double> out);

// The arguments of one call.
struct RowArguments {
  std::string_view Text(size_t index) const { return values[index].text.value_or(""); }
  Int128 Integer(size_t index) const { return values[index].integer.value_or(0); }

  // Positions beyond any text's length all act alike.
  int64_t Position(size_t index) const {
    return static_cast<int64_t>(std::clamp(values[index].number, -0x1p40, 0x1p40));
  }

  // A result that is not a view of an argument.
  Scalar Keep(std::string text) const { return {.text = scratch = std::move(text)}; }

  std::span<const Scalar> values;
  std::string& scratch;
  absl::Status& fault;  // Setting it fails the query.
};

// It runs once a label if one string is all that varies, and otherwise once a row.
using RowKernel = Scalar (*)(const RowArguments& arguments);

struct ScalarFunction {
  ScalarSignature signature;
  VectorKernel on_vectors = nullptr;  // Used if there is one, and every argument is a float64.
  RowKernel on_rows = nullptr;
  // Otherwise a missing argument gives false for a condition and missing for all else, and
  // `on_rows` is not asked.
  bool takes_missing = false;
};

template <auto kFunction>
void EachValue(std::span<const double* const> in, std::span<double> out) {
  std::transform(in[0], in[0] + out.size(), out.begin(), kFunction);
}

inline Scalar Truth(bool holds) { return {holds ? 1.0 : 0.0}; }

// A `bind` for a function whose arguments and result are all of one type.
absl::Status UnifyArguments(const Binder& binder, const ParsedExpression& call,
                            BoundExpression& bound);

// Has the sign of the divisor, where % has that of the dividend. It is missing for a divisor of 0.
std::optional<Int128> FlooredRemainder(Int128 dividend, Int128 divisor);

}  // namespace millrace
