#pragma once

#include "core/formats/common/inference/inference.h"

namespace millrace {

// For any format that has a FrameParser.
absl::Status InferFrameColumns(std::string_view bytes, bool cut, Inference& inference);

}  // namespace millrace
