#pragma once

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kNdjsonFormat;
extern const Format kJsonFormat;

absl::Status InferJsonColumns(std::string_view text, bool cut, Inference& inference);

// One object a line, with dates in milliseconds.
std::unique_ptr<Encoder> CreateJsonEncoder(const Schema& schema, const EncodeOptions& options);

}  // namespace millrace
