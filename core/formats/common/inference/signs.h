// What the text of one value says about the type of its column.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

enum class Look : uint8_t {
  kMissing,
  kBool,
  kNumber,
  kCode,  // Digits that a number would spoil: zero-padded, or a telephone's.
  kDate,
  kDayAndMonth,  // A date that needs a pattern.
  kText,
};

Look LookOf(std::string_view text, char decimal);

// A set of facts about a value. Those of a column are those of all its values, joined by |. They
// only ever grow, so what follows from them does not depend on the order in which values are seen.
using Signs = uint32_t;

namespace sign {

// A value has one of these, which are in the order of Look.
inline constexpr Signs kBlank = 1 << 0;  // A spelling of missing, such as NA.
inline constexpr Signs kBool = 1 << 1;
inline constexpr Signs kNumber = 1 << 2;
inline constexpr Signs kCode = 1 << 3;
inline constexpr Signs kDate = 1 << 4;
inline constexpr Signs kDayAndMonth = 1 << 5;
inline constexpr Signs kText = 1 << 6;
inline constexpr Signs kContainer = 1 << 7;  // A JSON object or array that is not empty.
inline constexpr Signs kZero = 1 << 8;       // A number, but one that says nothing of its kind.

inline constexpr Signs kDigits = kNumber | kCode | kZero;
inline constexpr Signs kAnyDate = kDate | kDayAndMonth;
inline constexpr Signs kAnyText = kText | kContainer;
inline constexpr Signs kAnyValue = kBool | kDigits | kAnyDate | kAnyText;

// Of a number.
inline constexpr Signs kFraction = 1 << 9;
inline constexpr Signs kPast53Bits = 1 << 10;
inline constexpr Signs kPast64Bits = 1 << 11;
inline constexpr Signs kPast128Bits = 1 << 12;
inline constexpr Signs kNotOneOrZero = 1 << 13;
inline constexpr Signs kNotCompactDate = 1 << 14;  // As 20310304 is.
inline constexpr Signs kNotSerialDate = 1 << 15;
inline constexpr Signs kSeconds = 1
                                  << 16;  // It is a time in that unit, or in one of the next three.
inline constexpr Signs kAnyEpoch = 15 * kSeconds;

// Of a number whose input does not know its decimal mark.
inline constexpr Signs kShowsPoint = 1 << 20;
inline constexpr Signs kShowsComma = 1 << 21;
inline constexpr Signs kMarkInDoubt = 1 << 22;  // It cannot be read until that is known.
inline constexpr Signs kMarkAssumed = 1 << 27;  // It could have either, and is read with a point.
inline constexpr Signs kAnyMark = kShowsPoint | kShowsComma | kMarkInDoubt | kMarkAssumed;

inline constexpr Signs kNotDayFirst = 1 << 23;
inline constexpr Signs kNotMonthFirst = 1 << 24;
inline constexpr Signs kFinerThanADate = 1 << 25;  // A time with more digits than a date holds.
inline constexpr Signs kNotNo = 1 << 26;           // "NO" alone is likelier Norway than false.
inline constexpr Signs kTimeOfDay = 1 << 28;
inline constexpr Signs kOffset = 1 << 29;

}  // namespace sign

// `decimal` is the mark of its input, as Cell::SetText() is given it.
Signs SignsOf(std::string_view text, char decimal);

// For a number that was not written as text.
Signs SignsOf(double number, bool whole);

// Whether reading it as a number would lose something: leading zeros, or last digits.
bool IsLossyAsNumber(std::string_view text);

// The strftime pattern that reads a date such as 03/04/2031 in the given order.
std::string DayAndMonthPattern(std::string_view text, bool day_first);

}  // namespace millrace
