#pragma once

#include "native/server/config.h"

namespace millrace {

// Makes every query, view and alert of `config` over streams that have had no input. So what fails
// here is a mistake in the configuration, and what fails later comes of the rows.
absl::Status CheckQueries(Config& config);

}  // namespace millrace
