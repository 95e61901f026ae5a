#pragma once

#include "core/formats/common/decode_spec.h"

namespace millrace {

// Reads each input in whichever of the other formats it turns out to be.
extern const Format kAutoFormat;

// `spec`, which is for that, as it applies to an input of a known format.
DecodeSpec SpecFor(const DecodeSpec& spec, const Format& format, bool skip_prefix);

}  // namespace millrace
