#include "native/server/environment.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/net/url.h"

namespace millrace {
namespace {

// A shorter one is no secret, and would be found all over a message.
constexpr size_t kLeastSecretBytes = 4;

// Empty unless `text` starts with ${NAME}.
std::string_view VariableAt(std::string_view text) {
  const size_t end = text.find('}');
  if (!text.starts_with("${") || end == std::string_view::npos) return "";
  const std::string_view name = text.substr(2, end - 2);
  const auto is_of_name = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return std::ranges::all_of(name, is_of_name) ? name : "";
}

bool IsAmongCredentials(std::string_view before, std::string_view after) {
  const size_t scheme = before.find("://");
  return scheme != std::string_view::npos &&
         before.find_first_of("/?@", scheme + 3) == std::string_view::npos &&
         absl::StrContains(after.substr(0, after.find_first_of("/?")), '@');
}

}  // namespace

absl::StatusOr<std::string> Environment::ExpandText(std::string_view text) {
  std::string expanded;
  while (!text.empty()) {
    const std::string name(text.front() == '$' ? VariableAt(text) : "");
    if (name.empty()) {
      const bool is_escape = text.starts_with("$${");
      expanded += is_escape ? "${" : text.substr(0, 1);
      text.remove_prefix(is_escape ? 3 : 1);
      continue;
    }
    const char* const variable = std::getenv(name.c_str());
    const std::string reference = absl::StrCat("${", name, "}");
    if (variable == nullptr)
      return BadOption(reference, " is not set in the environment; for that very text, write $",
                       reference);
    text.remove_prefix(reference.size());
    const std::string value =
        IsAmongCredentials(expanded, text) ? PercentEncoded(variable) : ToValidUtf8(variable);
    if (value.size() >= kLeastSecretBytes) references_[value] = reference;
    expanded += value;
  }
  return expanded;
}

absl::StatusOr<Json> Environment::Expand(const Json& json) {
  if (json.is_string()) return ExpandText(json.text());
  if (!json.is_array() && !json.is_object()) return json;
  Json expanded = json.is_array() ? Json::Array() : Json::Object();
  for (size_t i = 0; i < json.items().size(); ++i) {
    MR_ASSIGN_OR_RETURN(Json item, Expand(json.items()[i]));
    json.is_array() ? expanded.Push(std::move(item))
                    : expanded.Add(json.keys()[i], std::move(item));
  }
  return expanded;
}

absl::Status Environment::Conceal(const absl::Status& error) const {
  if (error.ok()) return error;
  Json failure = FailureToJson(error);
  failure.Set("message", absl::StrReplaceAll(error.message(), references_));
  return FailureFromJson(failure);
}

}  // namespace millrace
