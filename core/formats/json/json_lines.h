// What a line of JSON lines may hold. All text here is padded, and its lines end with a line feed.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/text/json_scanner.h"
#include "core/formats/common/decode_spec.h"

namespace millrace {

inline std::string_view JsonLineAt(const char* p) { return {p, FindAnyOf(p, '\n') + 1}; }

// Whether a byte means nothing between records: a space, a comma, or what pads or parts records.
inline bool IsJsonFiller(char c) {
  return c == ' ' || c == ',' || c == '\r' || c == '\t' || c == '\0' || c == '\x1A' || c == '\x1E';
}

// Passes those and byte-order marks.
const char* SkipJsonFiller(const char* p);

// Whether it is a // comment, or the fence of a block of code.
bool IsJsonComment(std::string_view line);

// Whether `p` is at the start of an object or array, to judge by its first value or key.
bool OpensJson(const char* p);

// Finds the records in lines.
class JsonLineParser {
 public:
  enum class Verdict : uint8_t { kRecords, kSkipped, kPlain, kBad };

  explicit JsonLineParser(const DecodeSpec& spec);

  // Where the JSON starts, which is past any prefix that is to be skipped.
  const char* Start(const char* line) { return skip_prefix_ ? AfterPrefix(line) : line; }

  // Whether the value at `p` is surely one record, if it is valid.
  bool IsOneRecord(const char* p) const;

  // Checks all of a line from its Start(), but not that it is UTF-8.
  Verdict Parse(const char* start);

  // What a line is, given that it cannot be read.
  Verdict Refuse(const char* start) const;

  // Of the last line parsed: its records if it was valid, and otherwise its fault.
  const std::vector<std::string_view>& records() const { return records_; }
  std::string_view fault() const { return scanner_.fault(); }

 private:
  const char* AfterPrefix(const char* line);
  const char* ParseValue(const char* p);

  bool skip_prefix_;
  bool rows_index_line_;  // `rows` starts at an array, so no array is a list of records.
  JsonScanner scanner_{/*single_line=*/true};
  std::vector<std::string_view> records_;
};

}  // namespace millrace
