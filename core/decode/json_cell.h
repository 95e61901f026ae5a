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
  return cell.SetText(row, place.token.Content(scratch), '.');
}

}  // namespace millrace
