// The spellings of numbers, integers, dates and bools that a column accepts as text.

#pragma once

#include <optional>
#include <string_view>

#include "core/formats/common/decode_spec.h"
#include "core/formats/common/exact_integer.h"

namespace millrace {

// Empty, NA, NaN, null, None, \N, a dash or the like, in any case. `text` is already trimmed.
bool SpellsMissing(std::string_view text);

bool IsZeroPadded(std::string_view text);

// Reads a number, date or bool column. Gives kMissing for a spelling of that, and nothing if the
// text is unreadable. `decimal` is one of the marks of decode_spec.h; if it is not a known one, the
// column's own goes before it.
std::optional<double> ReadValue(std::string_view text, const ColumnSpec& column, char decimal);

// Likewise for an integer column. What it gives is present or missing.
std::optional<ExactInteger> ReadInteger(std::string_view text, const ColumnSpec& column,
                                        char decimal);

// For a hugeint column. It gives nothing for a spelling of missing too.
std::optional<Int128> ReadHugeInteger(std::string_view text, const ColumnSpec& column,
                                      char decimal);

inline constexpr std::string_view kUnsafeInteger =
    "an integer that float64 would round; make the column a category, or an integer";

inline constexpr std::string_view kAmbiguousZone =
    "the name of its time zone has more than one meaning; it needs an offset, such as +05:30";

// Reasons that an option can remedy. A host may add how it spells that option.
inline constexpr std::string_view kNeedsPattern =
    "day-first or month-first digits need a pattern, such as %d/%m/%Y or %m/%d/%Y";
inline constexpr std::string_view kAmbiguousMark =
    "its mark may be decimal or may separate thousands; set 'decimal' to the decimal mark";
inline constexpr std::string_view kOtherMark =
    "its decimal mark is not that of the input; set 'decimal'";

// Why ReadValue() or ReadInteger() gave nothing, with the remedy if there is one. It is more
// precise if it is given the same `decimal`.
std::string_view WhyUnreadable(std::string_view text, const ColumnSpec& column,
                               char decimal = kAuto);

// What a number's text shows about its input's decimal mark.
struct DecimalClue {
  char mark = kAuto;       // The one that it has, or that its separators of thousands imply.
  bool ambiguous = false;  // As 1,234 and 1.234 are.
};
DecimalClue FindDecimalClue(std::string_view text);

}  // namespace millrace
