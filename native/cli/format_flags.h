#pragma once

#include <string_view>

#include "core/formats/common/decode_spec.h"
#include "native/cli/query_options.h"

namespace millrace {

// What --column takes, as help and errors list it.
inline constexpr std::string_view kColumnTypesHelp =
    "number, integer, hugeint, date, date(UNIT), date(PATTERN), date(ZONE), bool, category or text";

// What the arguments say about the format, and about columns.
absl::StatusOr<FormatOptions> ReadFormatFlags(const QueryOptions& options);
absl::StatusOr<Json> GivenColumns(const QueryOptions& options);

// The core's messages name options as the package has them.
std::string WithFlagNames(std::string_view message);

}  // namespace millrace
