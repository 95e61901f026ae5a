#include "core/formats/json/json_values.h"

#include "core/formats/json/byte_array.h"

namespace millrace {

const char* JsonValues::ReadFound(PathNode& place, const char* p, int depth, size_t row) {
  place.TakeNovelty();
  place.in_broken_json = false;
  p = place.Read(scanner, scanner.SkipSpace(p), depth);
  bool stored = p != nullptr && !place.TakeNovelty();
  place.ForEachFound([&](const PathNode& wanted) {
    found = true;
    for (const uint32_t column : wanted.columns)
      stored = stored && filler.Claim(column) && Store(wanted, rows.cell(column), row);
  });
  place.Clear();
  return stored ? p : nullptr;
}

const char* JsonValues::ReadAll(PathNode* place, const char* p, int depth, size_t row) {
  if (place == nullptr) return scanner.SkipValue(scanner.SkipSpace(p), depth);
  if (place->has_children()) {
    for (const PathNode* wanted : place->wanted_places()) {
      for (const uint32_t column : wanted->columns) rows.cell(column).SetMissing(row);
    }
  }
  filler.Begin(row);
  return ReadFound(*place, p, depth, row);
}

bool JsonValues::Store(const PathNode& place, const Cell& cell, size_t row) {
  if (place.token.is_null() || place.in_broken_json) {
    cell.SetMissing(row);
    return !place.in_broken_json;
  }
  if (place.takes_bytes && cell.labels != nullptr) {
    if (const std::optional<std::string> text = TextOfByteArray(place.token.text))
      return cell.SetText(row, *text, decimal_);
  }
  const bool numeric = cell.form == Cell::Form::kNumber || cell.form == Cell::Form::kDate;
  if (numeric && ReadBareNumber(place.token.text.data(), cell, row) != nullptr) return true;
  if (cell.form == Cell::Form::kInteger &&
      ReadJsonInteger(place.token.text.data(), cell, row) != nullptr)
    return true;
  return cell.SetText(row, place.token.Content(scratch_), place.token.is_string() ? decimal_ : '.');
}

}  // namespace millrace
