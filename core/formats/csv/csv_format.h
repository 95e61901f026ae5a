#pragma once

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kCsvFormat;

absl::Status InferCsvColumns(std::string_view text, bool cut, Inference& inference);

}  // namespace millrace
