#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/text/number_text.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

// Applies `kFunction` from left to right. Any missing argument gives missing.
template <auto kFunction>
void Reduce(const VectorArguments& in, std::span<double> out) {
  std::copy_n(in[0], out.size(), out.begin());
  for (const double* values : in.arrays.subspan(1)) {
    std::transform(out.begin(), out.end(), values, out.begin(), [](double a, double b) {
      return IsMissing(a) || IsMissing(b) ? kMissing : kFunction(a, b);
    });
  }
}

// Halves go away from zero. Negative `digits` round to tens, hundreds and so on.
double RoundTo(double value, double digits) {
  const double places = std::min(std::trunc(std::abs(digits)), 308.0);
  const double scale = places < kExactPowers.size() ? kExactPowers[static_cast<size_t>(places)]
                                                    : std::pow(10, places);
  if (digits < 0) return std::round(value / scale) * scale;
  return std::abs(value * scale) < 0x1p52 ? std::round(value * scale) / scale : value;
}

void RoundNumbers(const VectorArguments& in, std::span<double> out) {
  in.size() == 2 ? Reduce<RoundTo>(in, out)
                 : EachValue<[](double x) { return std::round(x); }>(in, out);
}

Scalar Overflow(const RowArguments& in) {
  return in.Fail(LimitExceeded("an integer result does not fit 128 bits"));
}

Scalar RoundInteger(const RowArguments& in) {
  constexpr int64_t kMostZeros = 36;
  Int128 unit = 1;
  for (int64_t zeros = in.values.size() < 2 ? 0 : std::min(-in.Position(1), kMostZeros); zeros > 0;
       --zeros)
    unit *= 10;
  const Int128 value = in.Integer(0);
  const Int128 rest = value % unit;
  Int128 rounded = value - rest;
  if (2 * std::max(rest, -rest) >= unit &&
      __builtin_add_overflow(rounded, value < 0 ? -unit : unit, &rounded))
    return Overflow(in);
  return {.integer = rounded};
}

double FlooredFmod(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// An integer stays one. A date becomes a number.
absl::Status KeepInteger(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                         BoundExpression& bound) {
  if (IsInteger(bound.operands[0].type)) bound.type = bound.operands[0].type;
  return absl::OkStatus();
}

absl::Status BindMod(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  MR_RETURN_IF_ERROR(binder.Unify(bound.operands, call).status());
  return KeepInteger(binder, call, bound);
}

absl::Status BindExtreme(const Binder& binder, const ParsedExpression& call,
                         BoundExpression& bound) {
  MR_RETURN_IF_ERROR(binder.Unify(bound.operands, call).status());
  bound.type = bound.operands[0].type;
  return absl::OkStatus();
}

Scalar Unchanged(const RowArguments& in) { return in.values[0]; }

Scalar AbsoluteInteger(const RowArguments& in) {
  if (in.Integer(0) == std::numeric_limits<Int128>::min()) return Overflow(in);
  return {.integer = std::max(in.Integer(0), -in.Integer(0))};
}

Scalar RequireRange(const RowArguments& in) {
  const double value = in.values[0].number;
  if (value >= in.values[1].number && value <= in.values[2].number) return in.values[0];
  return in.Fail(BadInput(in.Text(3), " ", ShortestDigits(value)));
}

constexpr ScalarFunction kNumberFunctions[] = {
    {{"abs", {"x"}, Type::kNumber, KeepInteger},
     EachValue<[](double x) { return std::abs(x); }>,
     AbsoluteInteger},
    {{"sqrt", {"n"}}, EachValue<[](double x) { return std::sqrt(x); }>},
    {{"floor", {"x"}, Type::kNumber, KeepInteger},
     EachValue<[](double x) { return std::floor(x); }>,
     Unchanged},
    {{"ceil", {"x"}, Type::kNumber, KeepInteger},
     EachValue<[](double x) { return std::ceil(x); }>,
     Unchanged},
    {{"round", {"xn?"}, Type::kNumber, KeepInteger}, RoundNumbers, RoundInteger},
    {{"log", {"n"}}, EachValue<[](double x) { return std::log(x); }>},
    {{"log10", {"n"}}, EachValue<[](double x) { return std::log10(x); }>},
    {{"log2", {"n"}}, EachValue<[](double x) { return std::log2(x); }>},
    {{"cbrt", {"n"}}, EachValue<[](double x) { return std::cbrt(x); }>},
    {{"sin", {"n"}}, EachValue<[](double x) { return std::sin(x); }>},
    {{"cos", {"n"}}, EachValue<[](double x) { return std::cos(x); }>},
    {{"tan", {"n"}}, EachValue<[](double x) { return std::tan(x); }>},
    {{"asin", {"n"}}, EachValue<[](double x) { return std::asin(x); }>},
    {{"acos", {"n"}}, EachValue<[](double x) { return std::acos(x); }>},
    {{"atan", {"n"}}, EachValue<[](double x) { return std::atan(x); }>},
    {{"atan2", {"nn"}}, Reduce<[](double y, double x) { return std::atan2(y, x); }>},
    {{"sign", {"n"}},
     EachValue<[](double x) { return x == 0 || IsMissing(x) ? x : std::copysign(1.0, x); }>},
    {{"trunc", {"x"}, Type::kNumber, KeepInteger},
     EachValue<[](double x) { return std::trunc(x); }>,
     Unchanged},
    {{"quotient or null", {"nn"}},
     Reduce<[](double a, double b) { return b == 0 ? kMissing : a / b; }>},
    OnRows(kRequireRange, "nnns", Type::kNumber, RequireRange),
    {{"exp", {"n"}}, EachValue<[](double x) { return std::exp(x); }>},
    {{"pow", {"nn"}}, Reduce<[](double a, double b) { return std::pow(a, b); }>},
    {{"min", {"xx*"}, Type::kNumber, BindExtreme},
     Reduce<[](double a, double b) { return std::min(a, b); }>,
     [](const RowArguments& in) { return std::ranges::min(in.values, {}, &Scalar::integer); }},
    {{"max", {"xx*"}, Type::kNumber, BindExtreme},
     Reduce<[](double a, double b) { return std::max(a, b); }>,
     [](const RowArguments& in) { return std::ranges::max(in.values, {}, &Scalar::integer); }},
    {{"mod", {"xx"}, Type::kNumber, BindMod},
     Reduce<FlooredFmod>,
     [](const RowArguments& in) {
       return Scalar{.integer = FlooredRemainder(in.Integer(0), in.Integer(1))};
     }},
};

}  // namespace

std::optional<Int128> FlooredRemainder(Int128 dividend, Int128 divisor) {
  if (divisor == 0) return std::nullopt;
  const Int128 remainder = dividend % divisor;
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

std::span<const ScalarFunction> NumberFunctions() { return kNumberFunctions; }

}  // namespace millrace
