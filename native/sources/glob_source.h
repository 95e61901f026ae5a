#pragma once

#include <filesystem>

#include "native/sources/source.h"

namespace millrace {

// Whether `path` has wildcards, and is not just the name of a file. It may be relative to `folder`.
bool IsGlob(const std::string& path, const std::filesystem::path& folder = {});

// The files that match, of which there is at least one.
absl::StatusOr<std::vector<std::string>> ExpandGlob(const std::string& pattern);

// Reads each log that matches, with its rotations. If it `follows`, it also takes up those that
// appear later.
SourcePtr CreateGlobSource(std::filesystem::path folder, std::string pattern, bool follows);

}  // namespace millrace
