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
  // What a note's last byte says of its own morsel.
  static constexpr char kIsUtf8 = 1;
  static constexpr char kLacksLineEnd = 2;  // Its last one was added.

  // Journals store its bytes.
  struct Field {
    char mark = kAuto;   // Decimal.
    bool typed = false;  // It holds numbers or dates.
  };

  // With no header, `width` fields go by position.
  static CsvDialect Create(const DecodeSpec& spec, char delimiter, size_t width);
  static CsvDialect FromHeader(const DecodeSpec& spec, char delimiter, const CsvRecord& header);

  std::string ToNote() const;
  static CsvDialect FromNote(std::string_view note);

  // Gives each row a first field that the header does not name, as R writes.
  void AddRowNames();

  CsvSyntax syntax;
  bool has_header = false;
  bool has_directives = false;  // It is a log, whose header is a #fields line. A dash is missing.
  bool has_row_names = false;
  bool spaced = false;  // The header has a space after each delimiter, so rows do too.
  bool quotes_names = false;
  bool has_spare_field = false;  // The header ends with a delimiter.
  std::vector<Field> fields;
  std::vector<std::string> names;  // Empty if the fields are the declared columns, in order.
};

// How to read lines of `width` fields, or of an unknown number if that is 1.
CsvSyntax ChooseSyntax(const DecodeSpec& spec, char delimiter, size_t width = 1);

// The names in a header, trimmed. An empty or repeated one gets a name of its own.
std::vector<std::string> HeaderNames(const CsvRecord& record);

// A heading without its case, or a leading #.
std::string FoldName(std::string_view name);

// Where each column is in a header. Names are folded, unless nothing else tells two apart. With no
// header they are in order.
std::vector<std::optional<size_t>> FindFields(std::span<const ColumnSpec> columns,
                                              std::span<const std::string> header);

// How many of `columns` a line would name if it were the header.
size_t CountNamed(std::span<const ColumnSpec> columns, const CsvRecord& record);

absl::Status CheckFieldCount(const CsvRecord& record);

// The reason given where two delimiters suit equally well.
std::string TwoDelimiters(char one, char other);

// The delimiter named by Excel's "sep=;" line, or kAuto for any other line.
char DeclaredDelimiter(std::string_view line);

}  // namespace millrace
