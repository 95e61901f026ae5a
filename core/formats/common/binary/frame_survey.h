#pragma once

#include "core/formats/common/morsel.h"

namespace millrace {

struct Survey;

// Format::find_fields for any format that has a FrameParser, but for naming that format.
void SurveyFrame(const Morsel& morsel, Survey& survey);

}  // namespace millrace
