// The spellings of numbers, integers, dates and bools that a column accepts as text.

#pragma once

#include <optional>
#include <string_view>

#include "core/formats/common/decode_spec.h"
#include "core/formats/common/exact_integer.h"

namespace millrace {

// Empty, NA, N/A, NaN, null or a dash, in any case. `text` is already trimmed.
bool SpellsMissing(std::string_view text);

bool IsZeroPadded(std::string_view text);

// Reads a number, date or bool column. Gives kMissing for a spelling of that,
// and nothing if the text is unreadable. With `decimal` at kAuto, a comma is
// taken for the mark only where it cannot be separating thousands.
std::optional<double> ReadValue(std::string_view text, const ColumnSpec& column, char decimal);

// Likewise for an integer column. What it gives is present or missing.
std::optional<ExactInteger> ReadInteger(std::string_view text, const ColumnSpec& column,
                                        char decimal);

inline constexpr std::string_view kUnsafeInteger =
    "an integer that float64 would round; make the column a category, or an integer";

// Reasons that an option can remedy. A host may add how it spells that option.
inline constexpr std::string_view kNeedsPattern =
    "day-first or month-first digits need a pattern, such as %d/%m/%Y or %m/%d/%Y";
inline constexpr std::string_view kAmbiguousMark =
    "its mark may be decimal or may separate thousands; set 'decimal' if it is decimal";
inline constexpr std::string_view kOtherMark =
    "its decimal mark is not that of the input; set 'decimal'";

// Why ReadValue() or ReadInteger() gave nothing, with the remedy if there is one.
std::string_view WhyUnreadable(std::string_view text, const ColumnSpec& column);

// Like 1,234.5 or 1 234, given that ReadValue() could not read it.
bool LooksLikeGroupedNumber(std::string_view text);

// What a number's text shows about its input's decimal mark.
struct DecimalClue {
  char mark = kAuto;       // If it has just one point or comma.
  bool ambiguous = false;  // As 1,234 and 1.234 are.
};
DecimalClue FindDecimalClue(std::string_view text);

}  // namespace millrace
