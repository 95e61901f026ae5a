#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/arrow/arrow_format.h"

namespace millrace {

// An Arrow file as its footer describes it. Polars and Arrow JS put the schema only
// there, and Polars puts dictionaries after the batches that use them.
struct ArrowFile {
  // What follows the footer: its length, and the magic word.
  static constexpr size_t kTailBytes = sizeof(uint32_t) + arrow::kFileMagic.size();

  struct Extent {
    uint64_t offset;
    uint64_t size;
  };

  // Where the footer is, given the last kTailBytes of a file of `file_size`.
  static std::optional<Extent> FindFooter(std::string_view tail, uint64_t file_size);

  // Nothing unless `footer` is valid, and its messages lead up to `footer_offset`.
  static std::optional<ArrowFile> Read(std::string_view footer, uint64_t footer_offset);

  // These, in this order, make a stream.
  std::string schema_message;
  std::vector<Extent> messages;
};

}  // namespace millrace
