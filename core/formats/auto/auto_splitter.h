#pragma once

#include <memory>

#include "core/formats/common/splitter.h"

namespace millrace {

// Holds an input until its format shows, and then stands for a splitter of that format, whose
// morsels it marks.
std::unique_ptr<Splitter> CreateAutoSplitter(const DecodeSpec& spec);

}  // namespace millrace
