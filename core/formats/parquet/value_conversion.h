#pragma once

#include "core/base/padded_buffer.h"
#include "core/formats/parquet/schema.h"

namespace millrace::parquet {

// Appends `value`, which is padded, as its leaf's conversion makes it for `storage`.
absl::Status AppendConverted(const Leaf& leaf, const Storage& storage, std::string_view value,
                             PaddedBuffer& out);

}  // namespace millrace::parquet
