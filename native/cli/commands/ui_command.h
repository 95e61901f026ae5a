#pragma once

#include <cstdint>
#include <vector>

#include "native/cli/query_options.h"
#include "native/server/http/page.h"

namespace millrace {

struct UiOptions {
  uint16_t port = 0;
  bool opens_browser = true;
};

// Serves the page, for reading only, over a stream for each source. As with Serve(), the process
// must then end.
absl::Status RunUiCommand(const QueryOptions& options, const UiOptions& ui,
                          std::vector<PageFile> page);

}  // namespace millrace
