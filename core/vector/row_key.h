// A row's values in some columns as one byte string, equal exactly when the
// values are. Missing equals missing.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/wire.h"
#include "core/vector/column.h"

namespace millrace {

// A float64 is its eight bytes. An integer is its bytes and then one that says whether it is
// missing. A string is its bytes and then one that UTF-8 never has, which says the same.
// Windows store their keys, so none of this may change.
inline constexpr char kEndOfValue = '\xFE';
inline constexpr char kMissingValue = '\xFF';

class RowKeyEncoder {
 public:
  // Keys are padded, and last until the next call.
  std::string_view Encode(std::span<const Vector> parts, size_t row);
  std::span<const std::string_view> Encode(std::span<const Vector> parts,
                                           std::span<const uint32_t> rows);

 private:
  std::vector<char> buffer_;
  std::vector<size_t> ends_;
  std::vector<std::string_view> keys_;
};

inline void EncodeRowKey(std::span<const Vector> parts, size_t row, std::string& key) {
  key = RowKeyEncoder().Encode(parts, row);
}

// Appends one row to `columns`. Returns false if `key` does not fit their types.
bool DecodeRowKey(std::string_view key, std::span<const std::shared_ptr<Column>> columns);

}  // namespace millrace
