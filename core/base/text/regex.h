#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

// A regular expression in RE2's syntax, which matches in time linear in the text. The host supplies
// RE2, since a page fetches it only on first use. One thread may use it at a time.
class Regex {
 public:
  // The code with which Compile() fails until the host has RE2. A host that can get it does so, and
  // tries again.
  static constexpr std::string_view kNotLoaded = "REGEX_NOT_LOADED";

  // Gives RE2's reason for a pattern that it refuses.
  using Compiler = absl::StatusOr<std::unique_ptr<Regex>> (*)(std::string_view pattern);

  // A host calls this before it starts any thread.
  static void SetCompiler(Compiler compiler);

  // `options` are letters: i ignores case, s lets a dot match a line feed, and l takes the pattern
  // literally. DuckDB's others are accepted, and g is for the caller.
  static absl::StatusOr<std::unique_ptr<Regex>> Compile(std::string_view pattern,
                                                        std::string_view options);

  virtual ~Regex() = default;

  // Those in brackets.
  virtual size_t groups() const = 0;

  // For any number of calls of Match(), which it must outlive.
  virtual void SetText(std::string_view text) = 0;

  // Finds the first match from byte `start` on, or one of the `whole` text. `found` gets the match
  // and then its groups, as views of the text. One that took no part is empty.
  virtual bool Match(size_t start, bool whole, std::span<std::string_view> found) = 0;
};

}  // namespace millrace
