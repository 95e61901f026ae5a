#pragma once

#include "core/formats/common/binary/array_cursor.h"

namespace millrace::parquet {

// Gives a column of a slice page by page.
std::unique_ptr<ArrayUnpacker> CreatePageUnpacker();

}  // namespace millrace::parquet
