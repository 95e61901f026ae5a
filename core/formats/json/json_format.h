#pragma once

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kNdjsonFormat;
extern const Format kJsonFormat;

void FindJsonFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey);

// One object a line, with dates in milliseconds.
std::unique_ptr<Encoder> CreateJsonEncoder(const Schema& schema, const EncodeOptions& options);

}  // namespace millrace
