#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "native/server/http/page.h"

namespace millrace {

// Runs `millrace serve` until SIGTERM or SIGINT. The process must end when this returns: nothing
// is freed, since a large server would take seconds over it.
absl::Status Serve(const std::filesystem::path& config_file, std::vector<PageFile> page,
                   std::vector<std::string> discarded_totals);

// Runs `millrace backup`.
absl::Status BackUp(const std::filesystem::path& config_file, const std::filesystem::path& copy);

}  // namespace millrace
