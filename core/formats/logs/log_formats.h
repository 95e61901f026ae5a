#pragma once

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kAccessFormat;
extern const Format kSyslogFormat;
extern const Format kLogfmtFormat;

// Any lines, or those that the option `pattern` describes.
extern const Format kTextFormat;

}  // namespace millrace
