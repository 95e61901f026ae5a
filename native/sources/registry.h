// The kinds of source, by scheme.

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "native/sources/source.h"

namespace millrace {

// `address` with any scheme in lower case.
std::string WithLowerScheme(std::string_view address);

// For the command line. An address with no scheme is a path.
absl::StatusOr<SourcePtr> SourceFromAddress(std::string_view address, SourceFlags flags);

// Refuses a flag that is for none of these.
absl::Status CheckFlagsApply(std::span<const std::string> addresses, const SourceFlags& flags);

// For an entry in a stream's `sources`, whose paths are relative to `folder`.
absl::StatusOr<SourcePtr> SourceFromConfig(const Json& config, const std::filesystem::path& folder,
                                           bool binary);

}  // namespace millrace
