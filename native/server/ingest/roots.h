#pragma once

#include <filesystem>
#include <string_view>

#include "native/server/config.h"

namespace millrace {

// The regular file that a client means, with links resolved, if that is under one of the roots.
// A relative path starts at the configuration's folder, or else at a root. An error says nothing
// of what lies outside them.
absl::StatusOr<std::filesystem::path> ResolveUnderRoots(const Config& config,
                                                        std::string_view given);

}  // namespace millrace
