#include "core/base/text/regex.h"

#include "absl/strings/str_replace.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

Regex::Compiler& HostCompiler() {
  static Regex::Compiler compiler = nullptr;
  return compiler;
}

}  // namespace

void Regex::SetCompiler(Compiler compiler) { HostCompiler() = compiler; }

absl::StatusOr<std::unique_ptr<Regex>> Regex::Compile(std::string_view pattern,
                                                      std::string_view options) {
  if (HostCompiler() == nullptr) return WithCode(kNotLoaded, "regular expressions are not loaded");
  std::string_view cases;
  std::string_view lines;
  std::string body(pattern);
  for (const char option : options) {
    switch (option) {
      case 'c': cases = ""; break;
      case 'i': cases = "(?i)"; break;
      case 's': lines = "(?s)"; break;
      case 'm':
      case 'n':
      case 'p': lines = ""; break;
      case 'l': body = "\\Q" + absl::StrReplaceAll(pattern, {{"\\E", R"(\E\\E\Q)"}}); break;
      case 'g': break;
      default: return BadOption(Quoted(options), " has an option other than c, i, l, s and g");
    }
  }
  absl::StatusOr<std::unique_ptr<Regex>> regex = HostCompiler()(absl::StrCat(cases, lines, body));
  if (regex.ok()) return regex;
  return BadOption(Quoted(pattern), " is not a regular expression in RE2's syntax: ",
                   Excerpt(regex.status().message(), 200));
}

}  // namespace millrace
