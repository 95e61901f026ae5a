// Paths into JSON records, such as data.p, bids[0][1] and ["key.with.dots"].

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/status.h"

namespace millrace {

// A member's key, or an element's index.
using PathStep = std::variant<std::string, uint32_t>;
using PathSteps = std::vector<PathStep>;

struct JsonPath {
  // Where the steps start: at the record (0), or at an element of the first,
  // second, ... array of `rows`.
  size_t level = 0;
  PathSteps steps;
};

// `levels` is the number of arrays in `rows`. A path starts at the innermost
// element, which is also "@"; each "^." goes out one, and "$." to the record.
absl::StatusOr<JsonPath> ParseColumnPath(std::string_view text, size_t levels);

// The places that a column with no path reads, best first: the key `name`, and then `name` as a
// path, with each dot either a step or part of a key. Past kMaxFreeDots, only the first key or the
// last may hold dots.
std::vector<JsonPath> PathsOfName(std::string_view name, size_t levels);

// The way to each array of a path like events[].trades[], from the one before.
absl::StatusOr<std::vector<PathSteps>> ParseRowsPath(std::string_view text);

// Extends a path by a key, in brackets if it needs them.
std::string AppendKey(std::string_view path, std::string_view key);
std::string AppendSteps(std::string path, const PathSteps& steps);

}  // namespace millrace
