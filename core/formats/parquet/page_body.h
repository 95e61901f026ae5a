#pragma once

#include <span>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/parquet/schema.h"

namespace millrace::parquet {

// What follows a page's header: checked, decompressed, and parted into its nulls and its values.
class PageBody {
 public:
  // `packed` is padded. Unless it is compressed, it must last as long as data().
  absl::Status Open(const Leaf& leaf, Compression compression, const PageHeader& header,
                    std::string_view packed);

  // The values, still encoded. It is padded.
  std::string_view data() const { return data_; }

  // How many of the rows have a value. Unless that is all or none, present() says which.
  size_t count() const { return count_; }
  std::span<const uint8_t> present() const { return present_; }

  bool is_decompressed() const { return unpacked_.size() > 0; }
  size_t own_bytes() const { return unpacked_.size() + present_.size(); }

 private:
  absl::Status Decompress(Compression compression, std::string_view packed, size_t size);
  absl::Status ReadLevels(std::string_view levels, uint8_t full, size_t rows);

  PaddedBuffer unpacked_;
  std::string_view data_;
  std::vector<uint8_t> present_;
  size_t count_ = 0;
};

}  // namespace millrace::parquet
