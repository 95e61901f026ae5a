// Functions other than aggregates, under their names in the expression language. SQL's are bound to
// these too.

#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/text/regex.h"
#include "core/planner/binder.h"

namespace millrace {

// The arguments of a batch of calls: an array of float64 for each.
struct VectorArguments {
  const double* operator[](size_t index) const { return arrays[index]; }
  size_t size() const { return arrays.size(); }

  std::span<const double* const> arrays;
  const TimeZone& zone;
};

using VectorKernel = void (*)(const VectorArguments& arguments, std::span<double> out);

// What a call keeps from row to row.
struct CallState {
  std::string text;
  // A call may say that it would give the same text for any first argument from `min` to below
  // `max`.
  Bounds same_text;
  std::string pattern;  // These are what `regex` was compiled from.
  std::string options;
  std::unique_ptr<Regex> regex;
};

// The arguments of one call. Their texts are padded.
struct RowArguments {
  std::string_view Text(size_t index) const { return values[index].text.value_or(""); }
  Int128 Integer(size_t index) const { return values[index].integer.value_or(0); }

  // Positions beyond any text's length all act alike.
  int64_t Position(size_t index) const {
    return static_cast<int64_t>(std::clamp(values[index].number, -0x1p40, 0x1p40));
  }

  // A result that is not a view of an argument.
  Scalar Keep(std::string text) const;

  // Whether a result can be that long. If not, it fails the query.
  bool HasRoomFor(uint64_t bytes) const;

  // Fails the query.
  Scalar Fail(const absl::Status& status) const {
    fault.Update(status);
    return {};
  }

  std::span<const Scalar> values;
  const TimeZone& zone;
  CallState& state;
  absl::Status& fault;
};

// It runs once a label if one string is all that varies, and otherwise once a row.
using RowKernel = Scalar (*)(const RowArguments& arguments);

struct ScalarFunction {
  ScalarSignature signature;
  VectorKernel on_vectors = nullptr;  // Used if there is one, and every argument is a float64.
  RowKernel on_rows = nullptr;
  // Otherwise a missing argument gives missing, or false for a condition that has only two
  // values, and `on_rows` is not asked.
  bool takes_missing = false;
};

template <auto kFunction>
void EachValue(const VectorArguments& in, std::span<double> out) {
  std::transform(in[0], in[0] + out.size(), out.begin(), kFunction);
}

inline Scalar Count(size_t count) { return {static_cast<double>(count)}; }

constexpr ScalarFunction OnRows(std::string_view name, std::string_view parameters, Type result,
                                RowKernel kernel, bool takes_missing = false) {
  return {{name, {parameters}, result}, nullptr, kernel, takes_missing};
}

inline Scalar Truth(bool holds) { return {holds ? 1.0 : 0.0}; }

// A `bind` for a function whose arguments and result are all of one type.
absl::Status UnifyArguments(const Binder& binder, const ParsedExpression& call,
                            BoundExpression& bound);

// Has the sign of the divisor, where % has that of the dividend. It is missing for a divisor of 0.
std::optional<Int128> FlooredRemainder(Int128 dividend, Int128 divisor);

}  // namespace millrace
