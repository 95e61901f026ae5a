#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/utf8.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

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
Scalar Substring(const RowArguments& in) {
  const std::string_view text = in.Text(0);
  const auto length = static_cast<int64_t>(CountCharacters(text));
  const int64_t start = in.Position(1) < 0 ? length + in.Position(1) : in.Position(1) - 1;
  const int64_t begin = std::clamp<int64_t>(start, 0, length);
  const int64_t end =
      in.values.size() < 3 ? length : std::clamp(start + in.Position(2), begin, length);
  const std::string_view rest = DropCharacters(text, begin);
  return {.text = rest.substr(0, rest.size() - DropCharacters(rest, end - begin).size())};
}

Scalar Replace(const RowArguments& in) {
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
Scalar SplitPart(const RowArguments& in) {
  std::vector<std::string_view> parts = {in.Text(0)};
  if (!in.Text(1).empty()) parts = absl::StrSplit(in.Text(0), in.Text(1));
  const int64_t index =
      in.Position(2) < 0 ? std::ssize(parts) + in.Position(2) : in.Position(2) - 1;
  return {.text = index >= 0 && index < std::ssize(parts) ? parts[index] : ""};
}

constexpr ScalarFunction OfStrings(std::string_view name, std::string_view parameters, Type result,
                                   RowKernel kernel) {
  return {{name, {parameters}, result}, nullptr, kernel};
}

using In = const RowArguments&;

constexpr ScalarFunction kStringFunctions[] = {
    OfStrings("startsWith", "ss", Type::kBool,
              [](In in) { return Truth(in.Text(0).starts_with(in.Text(1))); }),
    OfStrings("endsWith", "ss", Type::kBool,
              [](In in) { return Truth(in.Text(0).ends_with(in.Text(1))); }),
    OfStrings("contains", "ss", Type::kBool,
              [](In in) { return Truth(absl::StrContains(in.Text(0), in.Text(1))); }),
    OfStrings("like", "ss", Type::kBool, [](In in) { return Truth(Like(in.Text(0), in.Text(1))); }),
    OfStrings("ilike", "ss", Type::kBool,
              [](In in) { return Truth(Like(ToLower(in.Text(0)), ToLower(in.Text(1)))); }),
    OfStrings("lower", "s", Type::kCategory, [](In in) { return in.Keep(ToLower(in.Text(0))); }),
    OfStrings("upper", "s", Type::kCategory, [](In in) { return in.Keep(ToUpper(in.Text(0))); }),
    OfStrings("length", "s", Type::kNumber,
              [](In in) { return Scalar{static_cast<double>(CountCharacters(in.Text(0)))}; }),
    OfStrings("substr", "snn?", Type::kCategory, Substring),
    OfStrings("replace", "sss", Type::kCategory, Replace),
    OfStrings("splitPart", "ssn", Type::kCategory, SplitPart),
};

}  // namespace

std::span<const ScalarFunction> StringFunctions() { return kStringFunctions; }

}  // namespace millrace
