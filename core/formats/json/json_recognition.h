// Telling the two JSON formats from each other, and from other text.

#pragma once

#include <string_view>

#include "core/formats/common/decode_spec.h"

namespace millrace {

// As Format::recognise.
Format::Fit RecogniseJsonLines(std::string_view sample, FormatOptions& options);
Format::Fit RecogniseJsonValues(std::string_view sample, FormatOptions& options);

// The format of an input that starts as `sample` does, if nothing that follows could change its
// rows; or else null. The last line feed of `sample` was added, so the line that it ends may go on.
// Unless it is `urgent`, this also waits where more input could change only the format's name.
const Format* SettleJsonFormat(std::string_view sample, bool urgent);

}  // namespace millrace
