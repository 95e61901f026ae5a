// A row's values in some columns as one byte string, equal exactly when the
// values are. Missing equals missing.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/wire.h"
#include "core/vector/vector.h"

namespace millrace {

// A number is its eight bytes. A string is its bytes and then one that UTF-8
// never has, which also says whether it is missing.
inline constexpr char kEndOfString = '\xFE';
inline constexpr char kMissingString = '\xFF';

inline void EncodeRowKey(std::span<const Vector> parts, size_t row, std::string& key) {
  key.clear();
  for (const Vector& part : parts) {
    if (part.is_string()) {
      key += (*part.labels)[part.codes[row]];
      key += part.codes[row] == kMissingCode ? kMissingString : kEndOfString;
    } else {
      const double value = Canonical(part.numbers[row]);
      key.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
  }
}

// Appends one row to `columns`. Returns false if `key` does not fit their types.
inline bool DecodeRowKey(std::string_view key, std::span<const std::shared_ptr<Column>> columns) {
  for (const auto& column : columns) {
    if (column->is_string()) {
      const size_t end = key.find_first_of("\xFE\xFF");
      if (end == std::string_view::npos) return false;
      column->PushString(key[end] == kEndOfString ? std::optional(key.substr(0, end))
                                                  : std::nullopt);
      key.remove_prefix(end + 1);
    } else {
      if (key.size() < sizeof(double)) return false;
      column->numbers.push_back(std::bit_cast<double>(LoadWord(key.data())));
      key.remove_prefix(sizeof(double));
    }
  }
  return key.empty();
}

}  // namespace millrace
