// The names of streams, windows and topics.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

// `kind` is "stream", "window" and so on.
absl::Status CheckName(std::string_view kind, std::string_view name);

// For a name that is not among `known`.
absl::Status NoSuch(std::string_view kind, std::string_view name,
                    const std::vector<std::string>& known);

}  // namespace millrace
