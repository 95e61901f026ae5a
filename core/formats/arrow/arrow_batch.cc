#include "core/formats/arrow/arrow_batch.h"

#include <optional>

#include "core/formats/common/binary/frame_parser.h"

namespace millrace {

absl::StatusOr<ArrowBatch> ArrowBatch::Read(const arrow::RecordBatch* batch,
                                            std::span<const ArrowSchema::Array> arrays,
                                            size_t body_size) {
  if (batch == nullptr || batch->rows() < 0) return DamagedMessage("it lacks its count of rows");
  MR_RETURN_IF_ERROR(CheckFrameValues(batch->rows()));

  ArrowBatch read;
  read.arrays_ = arrays;
  if (const arrow::Compression* compression = batch->compression()) {
    if (compression->codec() != arrow::Codec::Lz4 && compression->codec() != arrow::Codec::Zstd)
      return Unsupported("the Arrow data is compressed, but with neither LZ4 nor zstd");
    read.codec_ = compression->codec() == arrow::Codec::Lz4 ? Codec::kLz4Frame : Codec::kZstd;
  }
  read.rows_ = static_cast<uint32_t>(batch->rows());
  read.nodes_ = CopyElements<arrow::Node>(batch->nodes());
  for (const arrow::Buffer& buffer : CopyElements<arrow::Buffer>(batch->buffers())) {
    const auto offset = static_cast<uint64_t>(buffer.length() == 0 ? 0 : buffer.offset());
    const auto length = static_cast<uint64_t>(buffer.length());
    if (offset > body_size || length > body_size - offset)
      return DamagedMessage("a buffer lies outside its body");
    read.buffers_.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(length)});
  }

  const auto extras = CopyElements<uint64_t>(batch->variadic_counts());
  auto extra = extras.begin();
  uint64_t next = 0;
  for (const ArrowSchema::Array& array : arrays) {
    read.first_buffers_.push_back(next);
    if (array.variadic && (extra == extras.end() || *extra > read.buffers_.size()))
      return DamagedMessage("it does not count the buffers of its views");
    next += array.buffers + (array.variadic ? *extra++ : 0);
  }
  read.first_buffers_.push_back(next);
  if (read.nodes_.size() != arrays.size() || read.buffers_.size() != next)
    return DamagedMessage("its arrays are not those of the schema");
  return read;
}

absl::StatusOr<ArrayLayout> ArrowBatch::Layout(size_t index) const {
  ArrayLayout layout = {.storage = arrays_[index].indices, .rows = rows_};
  const std::span<const Region> own = BuffersOf(index);
  if (own.empty()) return layout;
  layout.values = own[1];
  layout.text.assign(own.begin() + 2, own.end());
  for (std::optional<size_t> at = index; at; at = arrays_[*at].parent) {
    const arrow::Node& node = nodes_[*at];
    if (arrays_[*at].parent ? node.length() < rows_ : node.length() != rows_)
      return BadInput("its length is not that of its batch");
    const Region& bitmap = BuffersOf(*at).front();
    if (node.nulls() > 0 || (node.nulls() < 0 && bitmap.size > 0))
      layout.validity.push_back(bitmap);
  }
  return layout;
}

}  // namespace millrace
