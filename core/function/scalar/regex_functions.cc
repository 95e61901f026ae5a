// Each takes a text and a pattern, and may end with options.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

constexpr size_t kMostGroups = 9;
using Groups = std::array<std::string_view, kMostGroups + 1>;

std::string_view OptionsAt(const RowArguments& in, size_t index) {
  return index < in.values.size() ? in.Text(index) : "";
}

// Ready to match the text, or else null.
Regex* PrepareRegex(const RowArguments& in, std::string_view options) {
  CallState& state = in.state;
  if (state.regex == nullptr || in.Text(1) != state.pattern || options != state.options) {
    absl::StatusOr<std::unique_ptr<Regex>> regex = Regex::Compile(in.Text(1), options);
    in.fault.Update(regex.status());
    if (!regex.ok()) return nullptr;
    state.regex = *std::move(regex);
    state.pattern = in.Text(1);
    state.options = options;
  }
  state.regex->SetText(in.Text(0).empty() ? "" : in.Text(0));
  return state.regex.get();
}

template <bool kWhole>
Scalar RegexMatches(const RowArguments& in) {
  Regex* regex = PrepareRegex(in, OptionsAt(in, 2));
  return Truth(regex != nullptr && regex->Match(0, kWhole, {}));
}

// It is empty if there is no match, or no such group.
Scalar RegexExtract(const RowArguments& in) {
  const int64_t group = in.values.size() > 2 ? in.Position(2) : 0;
  if (group < 0 || std::cmp_greater(group, kMostGroups))
    return in.Fail(BadOption("the group of a regular expression must be from 0 to 9"));
  Regex* regex = PrepareRegex(in, OptionsAt(in, 3));
  Groups groups;
  const bool is_found = regex != nullptr && std::cmp_less_equal(group, regex->groups()) &&
                        regex->Match(0, false, std::span(groups).first(group + 1));
  return {.text = is_found ? groups[group] : ""};
}

// In a replacement, \1 stands for a group, and two backslashes for one. Gives nothing if it has any
// other escape, and otherwise how many groups it needs, with the whole match.
std::optional<size_t> Substitute(std::string_view replacement, const Groups& groups,
                                 const RowArguments& in, std::string& out) {
  size_t needed = 1;
  for (size_t i = 0; i < replacement.size() && in.HasRoomFor(out.size()); ++i) {
    if (replacement[i] != '\\') {
      out += replacement[i];
      continue;
    }
    const char escaped = ++i < replacement.size() ? replacement[i] : '\0';
    if (escaped != '\\' && !IsDigit(escaped)) return std::nullopt;
    if (escaped != '\\') needed = std::max<size_t>(needed, escaped - '0' + 1);
    out += escaped == '\\' ? "\\" : groups[escaped - '0'];
  }
  return needed;
}

// Only the first match, unless the options have g.
Scalar RegexReplace(const RowArguments& in) {
  Regex* regex = PrepareRegex(in, OptionsAt(in, 3));
  if (regex == nullptr) return {};
  const std::string_view text = in.Text(0);
  Groups groups;
  std::string replaced;
  const std::optional<size_t> needed = Substitute(in.Text(2), groups, in, replaced);
  if (!needed || *needed > regex->groups() + 1) {
    return in.Fail(BadOption("in the replacement ", Quoted(in.Text(2)),
                             ", a backslash must come before another, or the number of a group"));
  }
  if (text.empty() && !regex->Match(0, false, {})) return in.values[0];
  if (text.empty()) return in.Keep(std::move(replaced));

  replaced.clear();
  size_t copied = 0;
  bool has_matched = false;
  for (size_t from = 0; regex->Match(from, false, std::span(groups).first(*needed));) {
    const auto start = static_cast<size_t>(groups[0].data() - text.data());
    // An empty match does not count just after another.
    if (!groups[0].empty() || start > copied || !has_matched) {
      Substitute(in.Text(2), groups, in, replaced += text.substr(copied, start - copied));
      from = copied = start + groups[0].size();
      has_matched = true;
      if (!absl::StrContains(OptionsAt(in, 3), 'g') || !in.fault.ok()) break;
    } else if (from < text.size()) {
      from = text.size() - DropCharacters(text.substr(from), 1).size();
    } else {
      break;
    }
  }
  return in.Keep(std::move(replaced += text.substr(copied)));
}

// A pattern that is not constant is tried as an empty one, which still needs RE2 to be loaded.
template <size_t kOptions>
absl::Status BindRegex(const Binder& binder, const ParsedExpression& call, BoundExpression& bound) {
  const BoundExpressions& operands = bound.operands;
  const absl::Status status =
      Regex::Compile(operands[1].value.text.value_or(""),
                     kOptions < operands.size() ? operands[kOptions].value.text.value_or("") : "")
          .status();
  return absl::IsInvalidArgument(status) ? binder.Error(call.operands[1], status.message())
                                         : status;
}

constexpr ScalarFunction kRegexFunctions[] = {
    {{"regexpMatches", {"sss?"}, Type::kBool, BindRegex<2>}, nullptr, RegexMatches<false>},
    {{"regexpFullMatch", {"sss?"}, Type::kBool, BindRegex<2>}, nullptr, RegexMatches<true>},
    {{"regexpExtract", {"ssn?s?"}, Type::kCategory, BindRegex<3>}, nullptr, RegexExtract},
    {{"regexpReplace", {"ssss?"}, Type::kCategory, BindRegex<3>}, nullptr, RegexReplace},
};

}  // namespace

std::span<const ScalarFunction> RegexFunctions() { return kRegexFunctions; }

}  // namespace millrace
