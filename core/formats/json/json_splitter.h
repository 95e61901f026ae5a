#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/formats/common/splitter.h"

namespace millrace {

// For json. JsonRecords() gives the records in one of its morsels, each with its
// brackets balanced and its strings closed, but not otherwise checked.
std::unique_ptr<Splitter> CreateJsonSplitter();
std::vector<std::string_view> JsonRecords(const Morsel& morsel);

}  // namespace millrace
