#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/formats/common/splitter.h"

namespace millrace {

// For json.
std::unique_ptr<Splitter> CreateJsonSplitter(const DecodeSpec& spec);

// What one of its morsels holds.
struct JsonRecords {
  explicit JsonRecords(const Morsel& morsel);

  // Each has its brackets balanced and its strings closed, but is not otherwise checked.
  std::vector<std::string_view> records;

  // If these are the elements of a record that was too long to hold: for that record, and for each
  // element in between, valid JSON that has the fields before its array of `rows`.
  std::vector<PaddedBuffer> heads;
};

}  // namespace millrace
