#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace millrace {

// One value that has a name, in a log's line or its message.
struct LogPair {
  std::string_view key;
  std::string_view value;  // With no data, it is missing.
  bool is_quoted = false;
  bool is_unescaped = false;  // Its value is then a copy, which lasts only for the visit.
  bool is_listed = true;      // Otherwise it gets a column only when one is asked for.
};

using LogPairVisitor = absl::FunctionRef<void(const LogPair&)>;

// What a text has between its spaces.
struct LogfmtShape {
  // Whether there is more to it than a sentence with a value or two.
  bool is_logfmt() const { return pairs > words && !has_open_quote; }

  size_t pairs = 0;
  size_t words = 0;  // Keys with no value.
  bool has_open_quote = false;
};

// Visits each key=value or key="value" of padded `text`. With `has_flags`, it also visits each word
// that stands alone, whose value is true.
LogfmtShape ReadLogfmt(std::string_view text, bool has_flags, LogPairVisitor visit);

inline LogfmtShape ShapeOfLogfmt(std::string_view text) {
  return ReadLogfmt(text, /*has_flags=*/false, [](const LogPair& /*pair*/) {});
}

// Its pairs as a JSON object, or nothing if it has none.
std::string LogfmtAsJson(std::string_view text);

}  // namespace millrace
