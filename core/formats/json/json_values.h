// From one JSON value to its cell.

#pragma once

#include <bit>
#include <string>

#include "absl/base/attributes.h"
#include "core/base/text/plain_number.h"
#include "core/formats/common/reject_log.h"
#include "core/formats/common/row_builder.h"
#include "core/formats/json/path_tree.h"
#include "core/formats/json/row_filler.h"

namespace millrace {

// These two pass up to a probe of spaces. Nothing branches on their number, which may be uneven.

inline const char* SkipFewSpaces(const char* p) {
  return p + std::countr_one(ByteProbe(p).Spaces());
}

// If `mark` is next, gives a position from which only white space leads to what follows it.
inline const char* AfterNearMark(char mark, const char* p) {
  const uint32_t filled = ~ByteProbe(p).Spaces();
  if (ABSL_PREDICT_FALSE(p[std::countr_zero(filled)] != mark)) return nullptr;
  return p + std::countr_zero(filled & (filled - 1));
}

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

// Reads and stores values of any form, for all the readers of one decoder.
class JsonValues {
 public:
  // All three must outlive this.
  JsonValues(const DecodeSpec& spec, RowBuilder& rows, const RejectLog& rejects)
      : rows(rows),
        scanner(spec.format->line_delimited),
        filler(rows),
        rejects_(rejects),
        decimal_(spec.decimal != kAuto ? spec.decimal : kLikelyPoint) {}

  // Reads the value at or after `p`, and claims and sets the columns that it has at or under
  // `place`. Returns its end, or null if it is not valid, is novel, or has something that a column
  // cannot take.
  const char* ReadFound(PathNode& place, const char* p, int depth, size_t row);

  // Likewise, but sets the others too, and keeps no claim. `place` is null if nothing is wanted.
  const char* ReadAll(PathNode* place, const char* p, int depth, size_t row);

  // Stores the token at `place`. If it is unreadable, stores missing and returns false.
  bool Store(const PathNode& place, const Cell& cell, size_t row);

  // Whether a point in a quoted number can be taken for its decimal mark.
  bool ReadsQuotedPoint(const Cell& cell) const {
    return decimal_ != ',' && cell.spec->decimal != ',';
  }

  // Whether a record with none of the columns is left to the general path, which counts it.
  bool needs_match() const { return !rejects_.ignores_unmatched(); }

  RowBuilder& rows;
  JsonScanner scanner;
  RowFiller filler;

  // Set when something wanted is read here, if only a null.
  bool found = false;

 private:
  const RejectLog& rejects_;
  char decimal_;  // For strings.
  std::string scratch_;
};

}  // namespace millrace
