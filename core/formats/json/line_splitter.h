#pragma once

#include <memory>

#include "core/formats/common/splitter.h"

namespace millrace {

// For ndjson. A morsel of records is whole lines.
std::unique_ptr<Splitter> CreateLineSplitter(const DecodeSpec& spec);

}  // namespace millrace
