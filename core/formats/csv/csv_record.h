// The grammar of CSV. The splitter, the decoder and inference all read it here,
// and so agree on where a record ends even in a damaged file.
//
// Any record may start with a byte-order mark, as it does where files were joined.
// A quote is special only at the start of a field, spaces aside. A quoted field
// that is badly closed or never closed costs its record as far as the end of the
// line on which it opened, and no more.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

inline bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// Past the LF, CRLF or CR at `p`.
inline const char* SkipLineEnd(const char* p, const char* end) {
  return p + 1 + (*p == '\r' && p + 1 < end && p[1] == '\n');
}

struct CsvField {
  // A view of the input or, if it has doubled quotes, of `scratch`.
  std::string_view Content(std::string& scratch) const;

  std::string_view text;  // Without the quotes around it.
  bool quoted = false;
  bool has_doubled_quotes = false;
};

struct CsvRecord {
  enum class Outcome : uint8_t { kWhole, kMalformed, kUnfinished };

  // Reads the record that starts `input`, which is padded and ends with a line
  // end. It is kUnfinished only if a quote is open and `more_may_follow`.
  Outcome Read(std::string_view input, char delimiter, bool more_may_follow);

  // Nothing but delimiters and spaces. A lone "" is not blank: it is how a row
  // with one missing value is written.
  bool blank() const { return filled == 0 && (width > 1 || !fields.front().quoted); }

  // Whether it has `count` fields, apart from surplus empty ones.
  bool HasWidth(size_t count) const { return filled <= count && count <= width; }

  // With its line end; if unfinished, up to the open quote.
  std::string_view text;
  std::string_view fault;

  std::vector<CsvField> fields;  // The first kMaxColumns.
  size_t width = 0;
  size_t filled = 0;  // The fields up to the last that is not empty.
};

// The reason given for a record that should have had `expected` fields.
std::string WrongWidth(const CsvRecord& record, size_t expected);

}  // namespace millrace
