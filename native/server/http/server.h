#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "native/server/config.h"
#include "native/server/http/page.h"

namespace millrace {

// Runs a server until SIGTERM or SIGINT, and gives `on_ready` its address. The process must end
// when this returns: nothing is freed, since a large server would take seconds over it.
absl::Status Serve(Config config, std::vector<PageFile> page,
                   std::function<void(const std::string&)> on_ready = nullptr);

// Likewise, on loopback, for reading only, and storing nothing.
absl::Status ServeForReading(std::vector<StreamConfig> streams, uint16_t port,
                             std::vector<PageFile> page,
                             std::function<void(const std::string&)> on_ready);

// Runs `millrace backup`.
absl::Status BackUp(const std::filesystem::path& config_file, const std::filesystem::path& copy);

}  // namespace millrace
