#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/number_text.h"
#include "core/execution/expression/nodes.h"
#include "core/function/scalar/functions.h"

namespace millrace {
namespace {

// Applies `kFunction` from left to right. Any missing argument gives missing.
template <auto kFunction, bool kKeepsDates = false>
absl::StatusOr<ExprPtr> Reduce(FunctionCall& call) {
  const auto kernel = [](std::span<const double* const> in, std::span<double> out) {
    std::copy_n(in[0], out.size(), out.begin());
    for (const double* values : in.subspan(1)) {
      std::transform(out.begin(), out.end(), values, out.begin(), [](double a, double b) {
        return IsMissing(a) || IsMissing(b) ? kMissing : kFunction(a, b);
      });
    }
  };
  const Type type = kKeepsDates ? call.arguments[0]->type() : Type::kNumber;
  return MakeNumberCall(type, kernel, std::move(call.arguments));
}

// Halves go away from zero. Negative `digits` round to tens, hundreds and so on.
double RoundTo(double value, double digits) {
  const double scale = kExactPowers[static_cast<size_t>(
      std::min<double>(std::abs(digits), kExactPowers.size() - 1))];
  if (digits < 0) return std::round(value / scale) * scale;
  return std::abs(value * scale) < 0x1p52 ? std::round(value * scale) / scale : value;
}

absl::StatusOr<ExprPtr> Round(FunctionCall& call) {
  if (call.arguments.size() == 2) return Reduce<RoundTo>(call);
  return Unary<Type::kNumber, [](double x) { return std::round(x); }>(call);
}

// Has the sign of the divisor, where % has that of the dividend.
double FlooredRemainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

constexpr Function kNumberFunctions[] = {
    {"abs", "n", Unary<Type::kNumber, [](double x) { return std::abs(x); }>},
    {"sqrt", "n", Unary<Type::kNumber, [](double x) { return std::sqrt(x); }>},
    {"floor", "n", Unary<Type::kNumber, [](double x) { return std::floor(x); }>},
    {"ceil", "n", Unary<Type::kNumber, [](double x) { return std::ceil(x); }>},
    {"round", "nn?", Round},
    {"log", "n", Unary<Type::kNumber, [](double x) { return std::log(x); }>},
    {"exp", "n", Unary<Type::kNumber, [](double x) { return std::exp(x); }>},
    {"pow", "nn", Reduce<[](double a, double b) { return std::pow(a, b); }>},
    {"min", "nn*", Reduce<[](double a, double b) { return std::min(a, b); }, true>},
    {"max", "nn*", Reduce<[](double a, double b) { return std::max(a, b); }, true>},
    {"mod", "nn", Reduce<FlooredRemainder>},
};

}  // namespace

std::span<const Function> NumberFunctions() { return kNumberFunctions; }

}  // namespace millrace
