#pragma once

#include <array>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/parquet/schema.h"

namespace millrace::parquet {

// The values of one page, without its nulls. Nothing that it holds passes a frame's limit.
class PageValues {
 public:
  // Reads `count` values from padded `data`, which must last as long as they do, and converts them
  // to `storage`.
  absl::Status Decode(const Leaf& leaf, const Storage& storage, Encoding encoding,
                      std::string_view data, size_t count);

  // Reads places in a dictionary, into the narrowest integers that hold them.
  absl::Status DecodeCodes(std::string_view data, size_t count);

  // Makes a plain array of them. If there are nulls, `present` has a flag for each row. It gives
  // the bytes that `layout` lies in, which last until the next call.
  absl::StatusOr<std::string_view> Arrange(std::span<const uint8_t> present, ArrayLayout& layout);

  // Of each value. It is 0 if they are byte arrays.
  size_t width() const { return width_; }
  std::string_view bytes() const { return bytes_; }

 private:
  absl::Status DecodeAsWritten(const Leaf& leaf, Encoding encoding, WireReader& in);
  absl::Status DecodeBooleans(Encoding encoding, WireReader& in);
  void DecodePlainBytes(WireReader& in);
  void DecodeDeltaLengths(WireReader& in);
  absl::Status DecodeDeltaBytes(WireReader& in);
  absl::Status JoinByteStreams(WireReader& in);
  absl::Status Convert(const Leaf& leaf, const Storage& storage);

  // A buffer other than the one that `bytes_` is in, emptied.
  PaddedBuffer& Spare();

  // Makes `bytes_` that many values of T, which are yet to be set.
  template <typename T>
  std::span<T> Allocate(size_t count);

  std::string_view At(size_t i) const {
    return width_ > 0 ? bytes_.substr(i * width_, width_)
                      : bytes_.substr(offsets_[i], offsets_[i + 1] - offsets_[i]);
  }

  size_t count_ = 0;
  size_t width_ = 0;
  std::string_view bytes_;
  std::vector<uint32_t> offsets_;  // Of byte arrays: where each starts, and the last ends.
  std::array<PaddedBuffer, 2> buffers_;
  size_t last_buffer_ = 0;
};

absl::Status CheckPageBytes(uint64_t bytes);

}  // namespace millrace::parquet
