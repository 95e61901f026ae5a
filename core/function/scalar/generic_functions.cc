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

void FirstPresentNumbers(const VectorArguments& in, std::span<double> out) {
  std::ranges::fill(out, kMissing);
  for (const double* values : in.arrays) {
    for (size_t row = 0; row < out.size(); ++row)
      out[row] = IsMissing(out[row]) ? values[row] : out[row];
  }
}

Scalar FirstPresent(const RowArguments& in) {
  const auto found = std::ranges::find(in.values, false, &Scalar::missing);
  return found == in.values.end() ? Scalar{} : *found;
}

// Of two values of one type, neither of them missing.
bool IsBefore(const Scalar& a, const Scalar& b) {
  if (a.text) return a.text < b.text;
  return a.integer ? a.integer < b.integer : a.number < b.number;
}

// Missing values are passed over.
template <bool kGreatest>
void ExtremeNumbers(const VectorArguments& in, std::span<double> out) {
  std::ranges::fill(out, kMissing);
  for (const double* values : in.arrays) {
    std::transform(out.begin(), out.end(), values, out.begin(), [](double best, double value) {
      return IsMissing(best) || (kGreatest ? value > best : value < best) ? value : best;
    });
  }
}

template <bool kGreatest>
Scalar Extreme(const RowArguments& in) {
  Scalar best;
  for (const Scalar& value : in.values) {
    if (!value.missing() &&
        (best.missing() || (kGreatest ? IsBefore(best, value) : IsBefore(value, best))))
      best = value;
  }
  return best;
}

void NumbersUnlessEqual(const VectorArguments& in, std::span<double> out) {
  std::transform(in[0], in[0] + out.size(), in[1], out.begin(),
                 [](double a, double b) { return a == b ? kMissing : a; });
}

bool AreSame(const Scalar& a, const Scalar& b) {
  if (a.missing() || b.missing()) return a.missing() == b.missing();
  return !IsBefore(a, b) && !IsBefore(b, a);
}

// Bytes that sort as the values do. Each value is followed by whether it descends, and whether its
// nulls come first.
Scalar SortingBytes(const RowArguments& in) {
  std::string key;
  for (size_t i = 0; i + 2 < in.values.size(); i += 3) {
    const Scalar& value = in.values[i];
    key += value.missing() != (in.values[i + 2].number > 0) ? '1' : '0';
    const size_t start = key.size();
    if (value.text) {
      for (const char c : *value.text) key += static_cast<char>(c + 1);  // UTF-8 has no FF.
      key += '\0';
    } else if (!value.missing()) {
      const UInt128 bits =
          value.integer ? *value.integer ^ (UInt128{1} << 127) : UInt128{OrderedBits(value.number)};
      for (int shift = 120; shift >= 0; shift -= 8) key += static_cast<char>(bits >> shift);
    }
    for (size_t at = start; at < key.size() && in.values[i + 1].number > 0; ++at) key[at] ^= '\xFF';
  }
  return in.Keep(std::move(key));
}

constexpr ScalarFunction kGenericFunctions[] = {
    {{"greatest", {"oo*"}, Type::kNumber, UnifyArguments},
     ExtremeNumbers<true>,
     Extreme<true>,
     true},
    {{"least", {"oo*"}, Type::kNumber, UnifyArguments},
     ExtremeNumbers<false>,
     Extreme<false>,
     true},
    {{"nullIf", {"aa"}, Type::kNumber, UnifyArguments},
     NumbersUnlessEqual,
     [](const RowArguments& in) {
       return AreSame(in.values[0], in.values[1]) ? Scalar{} : in.values[0];
     },
     true},
    OnRows(
        "is same", "aa", Type::kBool,
        [](const RowArguments& in) { return Truth(AreSame(in.values[0], in.values[1])); }, true),
    OnRows("sort key", "a*", Type::kText, SortingBytes, true),
    {{"isMissing", {"a"}, Type::kBool, BindIsMissing}},
    {{"coalesce", {"aa*"}, Type::kNumber, UnifyArguments}, FirstPresentNumbers, FirstPresent, true},
    {{"in", {"aa*"}, Type::kBool, BindIn}},
};

}  // namespace

std::span<const ScalarFunction> GenericFunctions() { return kGenericFunctions; }

}  // namespace millrace
