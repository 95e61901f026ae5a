#pragma once

#include <filesystem>
#include <string_view>

#include "native/base/descriptor.h"
#include "native/server/config.h"

namespace millrace {

struct RootedFile {
  // It follows no link, so one that has been put in since the path was resolved leads nowhere.
  absl::StatusOr<Descriptor> Open() const;

  std::filesystem::path root;
  std::filesystem::path relative;
};

// The regular file that a client means, with links resolved, if that is under one of the roots.
// A relative path starts at the configuration's folder, or else at a root. An error says nothing
// of what lies outside them.
absl::StatusOr<RootedFile> ResolveUnderRoots(const Config& config, std::string_view given);

}  // namespace millrace
