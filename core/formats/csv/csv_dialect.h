#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/formats/csv/csv_record.h"

namespace millrace {

// How one input writes its CSV. It travels with each morsel.
struct CsvDialect {
  std::string ToNote() const;
  static CsvDialect FromNote(std::string_view note);

  char delimiter = ',';
  char decimal = kAuto;
  bool spaced = false;              // The header has a space after each delimiter, so rows do too.
  std::vector<std::string> header;  // Empty if fields go by position.
};

// How to read numbers between `delimiter`s while `decimal` may still be kAuto.
inline char EffectiveDecimal(char delimiter, char decimal) {
  return decimal == kAuto && delimiter == ';' ? kEitherMark : decimal;
}

// The names in a header, trimmed. An empty or repeated one gets a name of its own.
std::vector<std::string> HeaderNames(const CsvRecord& record);

// Where each column is in a header, ignoring case unless that is all that tells
// two names apart. With no header they are in order.
std::vector<std::optional<size_t>> FindFields(std::span<const ColumnSpec> columns,
                                              std::span<const std::string> header);

// The delimiter named by Excel's "sep=;" line, or kAuto for any other line.
char DeclaredDelimiter(std::string_view line);

}  // namespace millrace
