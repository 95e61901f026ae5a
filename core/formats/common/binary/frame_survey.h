#pragma once

#include "core/formats/common/morsel.h"

namespace millrace {

class Survey;

// Format::find_fields for any format that has a FrameParser, but for naming that format.
void FindFrameFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey);

}  // namespace millrace
