// What the first rows show that a header cannot: R's row names, a row of units, and which fields
// hold numbers or dates.

#pragma once

#include <optional>
#include <string_view>

#include "core/formats/csv/csv_dialect.h"

namespace millrace {

// Whether `row`, over the data in `next`, holds units or is a rule of dashes.
bool IsUnitsRow(const CsvRecord& row, const CsvRecord& next);

// Completes `dialect` from the `lines` after the header, and returns how many of their bytes are to
// be skipped. Gives nothing while it needs more lines and `may_wait`.
std::optional<size_t> ReadFirstRows(const DecodeSpec& spec, std::string_view lines, bool may_wait,
                                    CsvDialect& dialect);

}  // namespace millrace
