#pragma once

#include <string_view>

#include "core/formats/common/decode_spec.h"

namespace millrace {

// As Format::recognise. Any text is a table, if only of one column, unless it is prose or a log.
Format::Fit RecogniseCsv(std::string_view sample, FormatOptions& options);

}  // namespace millrace
