// The two kinds of the option `pattern`.

#pragma once

#include <memory>

#include "absl/strings/match.h"
#include "core/formats/logs/record_parser.h"

namespace millrace {

// For nginx's log_format, or the whole of that directive.
absl::StatusOr<std::unique_ptr<RecordParser>> CreateLogFormatParser(std::string_view pattern);

// For a regular expression with named groups.
absl::StatusOr<std::unique_ptr<RecordParser>> CreateRegexParser(std::string_view pattern);

inline bool HasNamedGroup(std::string_view pattern) {
  return absl::StrContains(pattern, "(?P<") || absl::StrContains(pattern, "(?<");
}

// The reason for a `line` that fits its pattern for only so many bytes, after which that has
// `wanted`.
std::string DescribeMismatch(std::string_view line, size_t fitting_bytes, std::string_view wanted);

}  // namespace millrace
