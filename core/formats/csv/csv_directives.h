// The logs of IIS, CloudFront and Zeek, whose lines that start with # are directives:
//
//   #Fields: date time cs-uri-stem sc-status
//   #fields	ts	uid	id.orig_h

#pragma once

#include <optional>
#include <string_view>

#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Looks through the lines that start with # at the front of `lines`. It gives nothing if those are
// all that there are, and none names the fields.
std::optional<bool> HasFieldsDirective(std::string_view lines);

// The dialect of the rows under `line`, if that names their fields. Its delimiter is kAuto where
// only a row can tell.
std::optional<CsvDialect> ReadFieldsDirective(std::string_view line);

// Sees to that.
void SettleDelimiter(std::string_view row, CsvDialect& dialect);

}  // namespace millrace
