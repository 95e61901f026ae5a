// Rows in as few bytes as can be had quickly, for storage. Nothing is lost: every number comes
// back bit for bit. These bytes are stored, so a later release must still read them.
//
// They are a u32 count of rows, and then each column, little-endian and unpadded:
//
//   strings   u32 count of labels, each as a u32 length and UTF-8; u8 width; a code for each row,
//             from 1, with 0 for missing
//   numbers   u8 width. If that is 8, a float64 for each row. Otherwise u8 decimals, a float64
//             base, and a code for each row: 0 for missing, else (base + code) / 10^decimals
//   integers  u8 width. If that is 8 or 16, a u32 count of flags (none, or one a row), the u8 flags
//             with 1 for missing, and an integer of that width for each row. Otherwise an int64
//             least, and a code for each row: 0 for missing, else least + code - 1
//
// A code takes `width` bytes: 1, 2 or 4.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/vector/record_batch.h"

namespace millrace {

std::string PackRows(const RecordBatch& rows);
absl::StatusOr<RecordBatch> UnpackRows(std::string_view packed, std::span<const Type> types);

}  // namespace millrace
