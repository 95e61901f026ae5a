#pragma once

#include "core/formats/common/decode_spec.h"
#include "native/cli/query_options.h"

namespace millrace {

// What the arguments say about the format, and about columns.
absl::StatusOr<FormatOptions> ReadFormatFlags(const QueryOptions& options);
absl::StatusOr<Json> GivenColumns(const QueryOptions& options);

// The core's messages name options as the package has them.
std::string WithFlagNames(std::string_view message);

}  // namespace millrace
