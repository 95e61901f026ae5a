// Rows and values as text.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/vector/record_batch.h"
#include "core/vector/schema.h"

namespace millrace {

// The fewest digits that read back the same. Infinity is 1e999, which JSON allows.
std::string FormatNumber(double number);

// ISO 8601, or as a number if it is beyond the calendar.
std::string FormatDate(double ms, const TimeZone& zone = {});

// A value that is neither a string nor missing.
std::string FormatValue(const Column& column, size_t row, Type type, const TimeZone& zone = {});

// Writes rows as JSON objects, with dates in milliseconds.
class JsonRowWriter {
 public:
  // With `marks_floats`, a float64 of 2^53 or more has an exponent. A reader that lacks the schema
  // can then take any longer run of digits for an integer.
  JsonRowWriter(const Schema& schema, bool marks_floats);

  // Only the first `columns` of the row.
  void Append(const RecordBatch& rows, size_t row, size_t columns, std::string& text) const;

 private:
  std::vector<Type> types_;
  std::vector<std::string> keys_;
  bool marks_floats_;
};

// Such objects one by one, with their floats marked.
std::vector<std::string> JsonRows(const Schema& schema, const RecordBatch& rows,
                                  size_t columns = SIZE_MAX);

}  // namespace millrace
