#pragma once

#include <cstdint>
#include <string>

#include "core/base/json.h"

namespace millrace {

// A stream's statistics over its `count` parts, from those of an empty one and what
// Peers::DescribeParts() gave. They list the `parts`, and are `partial` unless each is ready.
Json AddUpParts(Json empty, const std::string& stream, uint32_t count, const Json& parts);

}  // namespace millrace
