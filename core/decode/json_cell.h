#pragma once

#include <string>

#include "core/base/number_text.h"
#include "core/decode/path_tree.h"
#include "core/decode/row_builder.h"

namespace millrace {

// Stores the token at `place`. If it is unreadable, stores missing and returns false.
inline bool StoreToken(const PathNode& place, const Cell& cell, size_t row, std::string& scratch) {
  if (place.token.absent() || place.token.is_null() || place.in_broken_json) {
    cell.SetMissing(row);
    return !place.in_broken_json;
  }
  if (IsNumeric(cell.spec->type) && cell.spec->pattern.empty() &&
      ReadPlainNumber(place.token.text.data(), '.', cell.unit_shift, cell.numbers[row]) !=
          nullptr) {
    return true;
  }
  const std::string_view text = place.token.Content(scratch);
  const bool in_place = text.data() != scratch.data() && !text.empty();
  if (cell.labels == nullptr || !in_place) return cell.SetText(row, text, '.');
  cell.SetPaddedString(row, text);
  return true;
}

}  // namespace millrace
