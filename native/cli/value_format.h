// Values as text for people and for other programs.

#pragma once

#include <string>
#include <string_view>

namespace millrace {

// The fewest digits that read back the same. Infinity is 1e999, which JSON allows.
std::string FormatNumber(double number);

// ISO 8601 in UTC, or as a number if it is beyond the calendar.
std::string FormatDate(double ms);

// Escapes whatever a terminal would obey rather than show.
std::string ForTerminal(std::string_view text);

// The columns that text takes on a terminal.
size_t DisplayWidth(std::string_view text);

// A CSV field, quoted if need be. Text that a spreadsheet would run as a formula
// gets an apostrophe in front.
std::string CsvText(std::string_view text);

}  // namespace millrace
