// Rows and values as text.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/formats/common/output/encoder.h"

namespace millrace {

// The fewest digits that read back the same. Infinity is 1e999, which JSON allows.
std::string FormatNumber(double number);

// ISO 8601 in UTC, or as a number if it is beyond the calendar.
std::string FormatDate(double ms);

// A number, date or bool that is not missing.
std::string FormatValue(double value, Type type);

// A CSV field, quoted if need be.
std::string ToCsvField(std::string_view text);

// Likewise, but text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string ToInertCsvField(std::string_view text);

// One object a line, with dates in milliseconds.
std::unique_ptr<Encoder> CreateJsonEncoder(const Schema& schema);

// Those objects one by one, with only the first `columns` of each row.
std::vector<std::string> JsonRows(const Schema& schema, const RecordBatch& rows,
                                  size_t columns = SIZE_MAX);

// A header and then the rows, with each text spelt by `field`.
std::unique_ptr<Encoder> CreateCsvEncoder(const Schema& schema,
                                          std::string (*field)(std::string_view));

// For another program to read, in any format. Text is left exactly as it is.
std::unique_ptr<Encoder> CreateFeedEncoder(Format format, const Schema& schema);

}  // namespace millrace
