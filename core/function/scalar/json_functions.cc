#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

// It may have both, and then suits an object or an array.
struct JsonStep {
  std::optional<std::string> key;
  std::optional<Int128> index;  // From the end, if it is negative.
};

// $.a."b c"[0][#-1], or the pointer /a/0, or else one key.
std::optional<std::vector<JsonStep>> ParseJsonSteps(std::string_view path) {
  std::vector<JsonStep> steps;
  if (absl::ConsumePrefix(&path, "/")) {
    for (const std::string_view part : absl::StrSplit(path, '/'))
      steps.push_back({absl::StrReplaceAll(part, {{"~1", "/"}, {"~0", "~"}}), ParseInteger(part)});
    return steps;
  }
  if (!absl::ConsumePrefix(&path, "$")) return std::vector{JsonStep{std::string(path)}};
  while (!path.empty()) {
    const bool is_index = absl::ConsumePrefix(&path, "[");
    if (!is_index && !absl::ConsumePrefix(&path, ".")) return std::nullopt;
    const bool is_quoted = !is_index && absl::ConsumePrefix(&path, "\"");
    const std::string_view ends = is_quoted ? "\"" : ".[";
    const std::string_view part = path.substr(0, path.find_first_of(is_index ? "]" : ends));
    const size_t taken = part.size() + (is_index || is_quoted);
    if (taken > path.size() || (!is_quoted && (part.empty() || part[0] == '*')))
      return std::nullopt;
    path.remove_prefix(taken);
    JsonStep& step = steps.emplace_back();
    if (!is_index) step.key = part;
    if (is_index) step.index = ParseInteger(absl::StripPrefix(part, "#"));
    if (is_index && !step.index) return std::nullopt;
  }
  return steps;
}

// In valid JSON. Gives null if there is no such value.
const char* TakeJsonStep(JsonScanner& scanner, const char* p, const JsonStep& step) {
  std::vector<const char*> found;
  std::string scratch;
  if (*p == '{') {
    scanner.ReadObject(p, 0, [&](JsonToken key, const char* value) {
      if (key.Content(scratch) == step.key) found.push_back(value);
      return scanner.SkipValue(value, 0);
    });
    return found.empty() ? nullptr : found.front();
  }
  if (*p != '[' || !step.index) return nullptr;
  scanner.ReadArray(
      p, 0, [&](const char* value) { return scanner.SkipValue(found.emplace_back(value), 0); });
  const Int128 index = *step.index + (*step.index < 0 ? std::ssize(found) : 0);
  return index >= 0 && index < std::ssize(found) ? found[static_cast<size_t>(index)] : nullptr;
}

// Without spaces, and with each fraction in its fewest digits.
std::string Minified(JsonScanner& scanner, const char* p, const char* end) {
  std::string text;
  for (; p < end; p = scanner.SkipSpace(p)) {
    const char* next = absl::StrContains("{}[],:", *p) ? p + 1 : scanner.SkipValue(p, 0);
    const std::string_view token(std::exchange(p, next), next);
    const std::optional<double> number = ParseNumber(token);
    if (!number || token.find_first_of(".eE") == std::string_view::npos) {
      text += token;
      continue;
    }
    const std::string digits = ShortestDigits(*number);
    absl::StrAppend(&text, digits, ParseInteger(digits) ? ".0" : "");
  }
  return text;
}

Scalar ExtractJsonText(const RowArguments& in) {
  const std::optional<std::vector<JsonStep>> steps = ParseJsonSteps(in.Text(1));
  if (!steps) return in.Fail(BadOption(Quoted(in.Text(1)), " is not a path such as '$.a[0].b'"));
  const PaddedBuffer json(in.Text(0));
  JsonScanner scanner(/*single_line=*/false);
  const char* p = scanner.SkipSpace(json.data());
  const char* end = scanner.SkipValue(p, 0);
  if (end == nullptr || scanner.SkipSpace(end) != json.data() + json.size())
    return in.Fail(BadInput(Quoted(in.Text(0)), " is not JSON"));
  for (const JsonStep& step : *steps) {
    p = TakeJsonStep(scanner, p, step);
    if (p == nullptr) return {};
  }
  const JsonToken value{{p, scanner.SkipValue(p, 0)}};
  if (value.is_null()) return {};
  std::string scratch;
  return in.Keep(value.is_string() ? std::string(value.Content(scratch))
                                   : Minified(scanner, p, value.end()));
}

constexpr ScalarFunction kJsonFunctions[] = {
    OnRows("jsonExtractString", "ss", Type::kCategory, ExtractJsonText),
};

}  // namespace

std::span<const ScalarFunction> JsonFunctions() { return kJsonFunctions; }

}  // namespace millrace
