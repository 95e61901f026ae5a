#pragma once

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kParquetFormat;

}  // namespace millrace
