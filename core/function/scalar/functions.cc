#include "core/function/scalar/functions.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/text/text.h"
#include "core/execution/expression/nodes.h"

namespace millrace {
namespace {

absl::StatusOr<ExprPtr> IsMissingCall(FunctionCall& call) {
  return MakeNot(MakeIsPresent(std::move(call.arguments[0])));
}

absl::StatusOr<ExprPtr> Coalesce(FunctionCall& call) {
  MR_ASSIGN_OR_RETURN(const Type type, call.binder.Unify(call.arguments, call.syntax));
  if (IsString(type)) {
    const auto first_present = [](std::span<const Scalar> in, std::string& /*scratch*/) {
      const auto found = std::ranges::find(in, false, &Scalar::missing);
      return found == in.end() ? Scalar{} : *found;
    };
    return MakeScalarCall(type, first_present, std::move(call.arguments),
                          &call.binder.environment());
  }
  const auto first_present = [](std::span<const double* const> in, std::span<double> out) {
    std::ranges::fill(out, kMissing);
    for (const double* values : in) {
      for (size_t row = 0; row < out.size(); ++row)
        out[row] = IsMissing(out[row]) ? values[row] : out[row];
    }
  };
  return MakeNumberCall(type, first_present, std::move(call.arguments));
}

// Constant candidates go into a set, so a long list costs no more than a short one.
absl::StatusOr<ExprPtr> InList(FunctionCall& call) {
  MR_RETURN_IF_ERROR(call.binder.Unify(call.arguments, call.syntax).status());
  absl::flat_hash_set<double> numbers;
  absl::flat_hash_set<std::string> texts;
  Exprs varying;
  for (ExprPtr& argument : call.arguments) {
    const std::optional<Scalar> value = argument->constant();
    if (!value || varying.empty()) {
      varying.push_back(std::move(argument));
    } else if (value->text) {
      texts.emplace(*value->text);
    } else if (!value->missing()) {
      numbers.insert(value->number);
    }
  }
  auto test = [numbers = std::move(numbers), texts = std::move(texts)](std::span<const Scalar> in,
                                                                       std::string& /*scratch*/) {
    const Scalar& value = in[0];
    const auto equal = [&](const Scalar& other) {
      return value.text ? value.text == other.text : value.number == other.number;
    };
    const bool listed = value.text ? texts.contains(*value.text) : numbers.contains(value.number);
    return Scalar{listed || std::ranges::any_of(in.subspan(1), equal) ? 1.0 : 0.0};
  };
  return MakeScalarCall(Type::kBool, std::move(test), std::move(varying));
}

constexpr Function kAnyTypeFunctions[] = {
    {"isMissing", "a", IsMissingCall},
    {"coalesce", "aa*", Coalesce},
    {"in", "aa*", InList},
};

std::vector<Function> AllFunctions() {
  std::vector<Function> all(std::begin(kAnyTypeFunctions), std::end(kAnyTypeFunctions));
  for (const auto family : {NumberFunctions(), StringFunctions(), TimeFunctions()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

std::optional<Function> FindFunction(std::string_view name) {
  const std::vector<Function> all = AllFunctions();
  const auto found = std::ranges::find(all, name, &Function::name);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

std::string_view Letters(std::string_view signature) {
  return signature.substr(0, signature.find_first_of("?*"));
}

absl::Status UnknownFunction(const Binder& binder, const ParsedExpression& call) {
  std::vector<std::string> names(std::begin(kAggregateNames), std::end(kAggregateNames));
  for (const Function& function : AllFunctions()) names.emplace_back(function.name);
  const std::string_view meant = call.text == "avg" ? "mean" : std::string_view(call.text);
  return binder.Error(call,
                      absl::StrCat("unknown function ", Quoted(call.text), Suggest(meant, names)));
}

}  // namespace

absl::StatusOr<ExprPtr> BindFunction(const Binder& binder, const ParsedExpression& call) {
  const std::optional<Function> function = FindFunction(call.text);
  if (!function) return UnknownFunction(binder, call);
  const std::string_view signature = function->signature;
  const size_t listed = Letters(signature).size();
  MR_RETURN_IF_ERROR(binder.CheckArgumentCount(call, listed - signature.ends_with('?'),
                                               signature.ends_with('*') ? SIZE_MAX : listed));
  FunctionCall bound{binder, call, {}};
  for (size_t i = 0; i < call.operands.size(); ++i) {
    if (call.text == "in" && i > 0) {
      MR_RETURN_IF_ERROR(binder.BindSpread(call.operands[i], bound.arguments));
      continue;
    }
    const std::optional<Type> type = ParameterType(call, i);
    MR_ASSIGN_OR_RETURN(bound.arguments.emplace_back(), type
                                                            ? binder.BindAs(call.operands[i], *type)
                                                            : binder.Bind(call.operands[i]));
  }
  return function->make(bound);
}

std::optional<Type> ParameterType(const ParsedExpression& call, size_t index) {
  const std::string_view letters = Letters(FindFunction(call.text).value_or(Function{}).signature);
  if (letters.empty()) return std::nullopt;
  switch (letters[std::min(index, letters.size() - 1)]) {
    case 'n': return Type::kNumber;
    case 'd': return Type::kDate;
    case 's': return Type::kCategory;
    default: return std::nullopt;
  }
}

}  // namespace millrace
