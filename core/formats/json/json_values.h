// From one JSON value to its cell.

#pragma once

#include <string>

#include "absl/base/attributes.h"
#include "core/base/text/plain_number.h"
#include "core/formats/common/row_builder.h"
#include "core/formats/json/path_tree.h"

namespace millrace {

// Each of these reads the usual form of a value and returns its end, or null for any other.

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadBareNumber(const char* p, const Cell& cell,
                                                               size_t row) {
  return cell.SetPlainNumber(row, p, '.');
}

inline const char* AfterQuote(const char* end) {
  return end != nullptr && *end == '"' ? end + 1 : nullptr;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadQuotedNumber(const char* p, const Cell& cell,
                                                                 size_t row) {
  return *p == '"' ? AfterQuote(ReadBareNumber(p + 1, cell, row)) : nullptr;
}

// Bare or quoted.
inline const char* ReadJsonInteger(const char* p, const Cell& cell, size_t row) {
  return *p == '"' ? AfterQuote(cell.SetPlainInteger(row, p + 1)) : cell.SetPlainInteger(row, p);
}

inline const char* ReadIsoTime(const char* p, Cell& cell, size_t row) {
  return *p == '"' ? AfterQuote(cell.iso_times.Read(p + 1, cell.numbers[row])) : nullptr;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainString(const char* p, const Cell& cell,
                                                                size_t row) {
  if (*p++ != '"') return nullptr;
  const char* end = JsonScanner::NextStringStop(p);
  if (*end != '"' || end == p) return nullptr;
  cell.SetPaddedString(row, {p, end});
  return end + 1;
}

// Whether a quoted value for `cell` starts as an ISO time does, rather than as a number.
inline bool LooksLikeIsoTime(const char* p, const Cell& cell) {
  return cell.form == Cell::Form::kDate && p[5] == '-';
}

// Reads and stores values of any form.
class JsonValues {
 public:
  // Both must outlive this.
  JsonValues(RowBuilder& rows, JsonScanner& scanner) : rows_(rows), scanner_(scanner) {}

  // Reads the value at or after `p`, and sets every column at or under `place`, which is null if
  // none is. Returns its end, or null if it is not valid or a column cannot take its part.
  const char* Read(PathNode* place, const char* p, int depth, size_t row);

  // Stores the token at `place`. If it is unreadable, stores missing and returns false.
  bool Store(const PathNode& place, const Cell& cell, size_t row);

  // Set when Read() finds something wanted, if only a null.
  bool found = false;

 private:
  RowBuilder& rows_;
  JsonScanner& scanner_;
  std::string scratch_;
};

}  // namespace millrace
