#pragma once

#include "core/base/json.h"

namespace millrace {

// A stream's statistics or a command's progress, as the read token may see them. It may read the
// columns that were chosen for a stream, but not the rest of its input, nor where that is from.
Json Redacted(const Json& json);

}  // namespace millrace
