#include "core/formats/json/json_values.h"

namespace millrace {

const char* JsonValues::Read(PathNode* place, const char* p, int depth, size_t row) {
  p = scanner_.SkipSpace(p);
  if (place == nullptr) return scanner_.SkipValue(p, depth);
  p = place->Read(scanner_, p, depth);
  if (p == nullptr) return nullptr;
  for (const PathNode* wanted : place->wanted_places()) {
    found |= !wanted->token.absent();
    for (const uint32_t column : wanted->columns) {
      if (!Store(*wanted, rows_.cell(column), row)) return nullptr;
    }
  }
  return p;
}

bool JsonValues::Store(const PathNode& place, const Cell& cell, size_t row) {
  if (place.token.absent() || place.token.is_null() || place.in_broken_json) {
    cell.SetMissing(row);
    return !place.in_broken_json;
  }
  const bool numeric = cell.form == Cell::Form::kNumber || cell.form == Cell::Form::kDate;
  if (numeric && ReadBareNumber(place.token.text.data(), cell, row) != nullptr) return true;
  if (cell.form == Cell::Form::kInteger &&
      ReadJsonInteger(place.token.text.data(), cell, row) != nullptr)
    return true;
  return cell.SetText(row, place.token.Content(scratch_), '.');
}

}  // namespace millrace
