// The grammar of CSV. The splitter and the decoder both read it here, and so agree
// on where a record ends even in a damaged file.
//
// Any record may start with a byte-order mark or with filler, as it does where files
// were joined. A quote is special only at the start of a field, spaces aside. A quoted
// field that is badly closed or never closed costs its record as far as the end of the
// line on which it opened, and no more.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

inline bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// What pads a file to its block, or ends it under DOS.
inline bool IsFiller(char c) { return c == '\0' || c == '\x1A'; }

// Past the LF, CRLF or CR at `p`.
inline const char* SkipLineEnd(const char* p, const char* end) {
  return p + 1 + (*p == '\r' && p + 1 < end && p[1] == '\n');
}

// The start of the line that has `p`, or else `begin`.
const char* StartOfLine(const char* begin, const char* p);

// Whether a line starts as a comment or a Markdown fence does, and as values such as #1 do not.
bool IsComment(std::string_view line);

// Journals store its bytes.
struct CsvSyntax {
  bool IsQuote(char c) const { return c == quote && quote != '\0'; }

  char delimiter = ',';
  char quote = '"';  // '\0' for none.

  // Most files of tabs do not quote. If this is not 0, a line's quotes are plain text where they
  // are not closed properly, or where only that gives it this many fields.
  uint16_t plain_width = 0;
};

struct CsvField {
  // A view of the input or, if it has doubled quotes, of `scratch`. Excel's ="0012" gives 0012.
  std::string_view Content(std::string& scratch) const;

  // Whether it is a number or a date.
  bool IsTyped() const;

  // Whether it is any other text, and not a spelling of a missing value.
  bool IsWord() const;

  std::string_view text;  // Without the quotes around it.
  bool quoted = false;
  bool has_doubled_quotes = false;
  // What IsTyped() found. The search for a header asks again for each line after this one.
  mutable std::optional<bool> is_typed;
};

struct CsvRecord {
  enum class Outcome : uint8_t { kWhole, kMalformed, kUnfinished };

  // Reads the record that starts `input`, which is padded and ends with a line
  // end. It is kUnfinished only if a quote is open and `more_may_follow`.
  Outcome Read(std::string_view input, CsvSyntax syntax, bool more_may_follow);

  // Nothing but delimiters and spaces. A lone "" is not blank: it is how a row
  // with one missing value is written.
  bool blank() const { return filled == 0 && (width > 1 || !fields.front().quoted); }

  // Whether it has `count` fields, apart from surplus empty ones.
  bool HasWidth(size_t count) const { return filled <= count && count <= width; }

  size_t CountTyped() const;

  // With its line end; if unfinished, up to the open quote.
  std::string_view text;
  std::string_view fault;

  std::vector<CsvField> fields;  // The first kMaxColumns.
  size_t width = 0;
  size_t filled = 0;  // The fields up to the last that is not empty.

 private:
  Outcome ReadStrictly(std::string_view input, CsvSyntax syntax, bool more_may_follow);
};

// The reason given for a record that should have had `expected` fields.
std::string WrongWidth(const CsvRecord& record, size_t expected);

// Passes quickly over lines that are sure to be one record each, and returns the start of the first
// that is not, or `end`. A record starts at `p`, and a line ends at `end`.
const char* SkipSimpleLines(const char* p, const char* end, CsvSyntax syntax);

}  // namespace millrace
