#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/utf8.h"
#include "core/execution/expression/nodes.h"
#include "core/function/scalar/functions.h"

namespace millrace {
namespace {

// The arguments of one call, none of them missing.
struct Arguments {
  std::string_view Text(size_t index) const { return values[index].text.value_or(""); }

  // Positions beyond any text's length all act alike.
  int64_t Whole(size_t index) const {
    return static_cast<int64_t>(std::clamp(values[index].number, -0x1p40, 0x1p40));
  }

  Scalar Keep(std::string text) const { return {.text = scratch = std::move(text)}; }

  std::span<const Scalar> values;
  std::string& scratch;
  absl::Status& fault;
};

// A missing argument gives false for a condition, and otherwise missing.
template <Type kResult, auto kFunction>
absl::StatusOr<ExprPtr> Strict(FunctionCall& call) {
  const auto apply = [&fault = call.binder.environment().fault](std::span<const Scalar> values,
                                                                std::string& scratch) -> Scalar {
    if (!fault.ok() || std::ranges::any_of(values, &Scalar::missing))
      return {kResult == Type::kBool ? 0 : kMissing};
    const auto result = kFunction(Arguments{values, scratch, fault});
    if constexpr (kResult == Type::kCategory) {
      return result;
    } else {
      return {static_cast<double>(result)};
    }
  };
  return MakeScalarCall(kResult, apply, std::move(call.arguments), &call.binder.environment());
}

// % is any run of characters, _ is any one, and a backslash makes the next
// literal. Only the latest % is ever retried, so the time is at worst the
// product of the two lengths.
bool Like(std::string_view text, std::string_view pattern) {
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!text.empty()) {
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
      continue;
    }
    if (!pattern.empty()) {
      const bool escaped = pattern.size() > 1 && pattern[0] == '\\';
      pattern.remove_prefix(escaped);
      const char32_t wanted = TakeCharacter(pattern);
      if (TakeCharacter(text) == wanted || (wanted == '_' && !escaped)) continue;
    }
    if (!retry) return false;
    TakeCharacter(retry->first);
    std::tie(text, pattern) = *retry;
  }
  return pattern.find_first_not_of('%') == std::string_view::npos;
}

// A negative start counts from the end.
Scalar Substring(const Arguments& in) {
  const std::string_view text = in.Text(0);
  const auto length = static_cast<int64_t>(CountCharacters(text));
  const int64_t start = in.Whole(1) < 0 ? length + in.Whole(1) : in.Whole(1) - 1;
  const int64_t begin = std::clamp<int64_t>(start, 0, length);
  const int64_t end =
      in.values.size() < 3 ? length : std::clamp(start + in.Whole(2), begin, length);
  const std::string_view rest = DropCharacters(text, begin);
  return {.text = rest.substr(0, rest.size() - DropCharacters(rest, end - begin).size())};
}

Scalar Replace(const Arguments& in) {
  if (in.Text(1).empty()) return in.values[0];
  std::string replaced;
  std::string_view glue;
  for (const std::string_view part : absl::StrSplit(in.Text(0), in.Text(1))) {
    replaced.append(std::exchange(glue, in.Text(2))).append(part);
    if (replaced.size() > kMaxComputedTextBytes) {
      in.fault = LimitExceeded("replace() made a text longer than the limit of 16 MiB");
      return {};
    }
  }
  return in.Keep(std::move(replaced));
}

// A negative number counts from the end. A part that is not there is empty.
Scalar SplitPart(const Arguments& in) {
  std::vector<std::string_view> parts = {in.Text(0)};
  if (!in.Text(1).empty()) parts = absl::StrSplit(in.Text(0), in.Text(1));
  const int64_t index = in.Whole(2) < 0 ? std::ssize(parts) + in.Whole(2) : in.Whole(2) - 1;
  return {.text = index >= 0 && index < std::ssize(parts) ? parts[index] : ""};
}

using In = const Arguments&;

constexpr Function kStringFunctions[] = {
    {"startsWith", "ss",
     Strict<Type::kBool, [](In in) { return in.Text(0).starts_with(in.Text(1)); }>},
    {"endsWith", "ss", Strict<Type::kBool, [](In in) { return in.Text(0).ends_with(in.Text(1)); }>},
    {"contains", "ss",
     Strict<Type::kBool, [](In in) { return absl::StrContains(in.Text(0), in.Text(1)); }>},
    {"like", "ss", Strict<Type::kBool, [](In in) { return Like(in.Text(0), in.Text(1)); }>},
    {"ilike", "ss",
     Strict<Type::kBool, [](In in) { return Like(ToLower(in.Text(0)), ToLower(in.Text(1))); }>},
    {"lower", "s", Strict<Type::kCategory, [](In in) { return in.Keep(ToLower(in.Text(0))); }>},
    {"upper", "s", Strict<Type::kCategory, [](In in) { return in.Keep(ToUpper(in.Text(0))); }>},
    {"length", "s", Strict<Type::kNumber, [](In in) { return CountCharacters(in.Text(0)); }>},
    {"substr", "snn?", Strict<Type::kCategory, Substring>},
    {"replace", "sss", Strict<Type::kCategory, Replace>},
    {"splitPart", "ssn", Strict<Type::kCategory, SplitPart>},
};

}  // namespace

std::span<const Function> StringFunctions() { return kStringFunctions; }

}  // namespace millrace
