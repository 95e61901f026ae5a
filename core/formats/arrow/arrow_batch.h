#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/codecs.h"
#include "core/base/status.h"
#include "core/formats/arrow/arrow_metadata.h"
#include "core/formats/arrow/arrow_schema.h"
#include "core/formats/common/binary/array_layout.h"

namespace millrace {

inline absl::Status DamagedMessage(std::string_view fault) {
  return BadInput("an Arrow message is damaged: ", fault);
}

// A record batch whose counts agree with its schema, and whose buffers lie in its body.
class ArrowBatch {
 public:
  static absl::StatusOr<ArrowBatch> Read(const arrow::RecordBatch* batch,
                                         std::span<const ArrowSchema::Array> arrays,
                                         size_t body_size);

  uint32_t rows() const { return rows_; }
  std::optional<Codec> codec() const { return codec_; }

  // For an array of a type that can be read.
  absl::StatusOr<ArrayLayout> Layout(size_t index) const;

 private:
  std::span<const Region> BuffersOf(size_t index) const {
    return std::span(buffers_).subspan(first_buffers_[index],
                                       first_buffers_[index + 1] - first_buffers_[index]);
  }

  std::span<const ArrowSchema::Array> arrays_;
  uint32_t rows_ = 0;
  std::optional<Codec> codec_;
  std::vector<arrow::Node> nodes_;
  std::vector<Region> buffers_;
  std::vector<uint64_t> first_buffers_;
};

}  // namespace millrace
