#include "core/base/text/text.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

constexpr size_t kQuotedBytes = 120;
constexpr size_t kListedNames = 24;

}  // namespace

std::string Excerpt(std::string_view text, size_t max_bytes) {
  std::string out;
  while (!text.empty() && out.size() < max_bytes) AppendUtf8(TakeCharacter(text), out);
  if (!text.empty()) out += "…";
  return out;
}

std::string Quoted(std::string_view text) {
  return absl::StrCat("'", Excerpt(text, kQuotedBytes), "'");
}

std::string QuotedList(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kListedNames))) {
    absl::StrAppend(&list, list.empty() ? "" : ", ", Quoted(name));
  }
  if (names.size() > kListedNames) {
    absl::StrAppend(&list, " and ", names.size() - kListedNames, " more");
  }
  return list;
}

std::string Alternatives(std::span<const std::string> names) {
  return absl::StrCat(absl::StrJoin(names.first(names.size() - 1), ", "), " or ", names.back());
}

bool IsAmong(std::string_view word, std::string_view words) {
  if (word.empty() || absl::StrContains(word, ' ')) return false;
  for (size_t at = 0; (at = words.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

}  // namespace millrace
