#include "core/formats/common/date_number.h"

#include <algorithm>
#include <cmath>

#include "core/base/time/calendar.h"

namespace millrace {
namespace {

constexpr int kMostDecimalPlaces = kIntegerPowers.size() - 1;

// A spreadsheet counts days from 30 December 1899.
double DateFromSerial(double days) { return std::round(days * kDayMs) - (25'569 * kDayMs); }

double CutMilliseconds(const DecimalNumber& number) {
  // With few digits, a fraction is too far from the next whole number to round to it.
  if (number.is_short() || number.power >= 0 || number.power < -kMostDecimalPlaces)
    return number.ToDouble();
  const uint64_t unit = kIntegerPowers[-number.power];
  const uint64_t whole_ms = number.digits / unit;
  const auto whole = static_cast<double>(whole_ms);
  const double fraction = static_cast<double>(number.digits % unit) / static_cast<double>(unit);
  if (fraction == 0) return number.negative ? -whole : whole;
  return number.negative ? Before(-whole, -whole - fraction) : Before(whole + 1, whole + fraction);
}

}  // namespace

std::optional<DateUnit> UnitOfTime(double number) {
  for (size_t unit = 0; unit < static_cast<size_t>(DateUnit::kAuto); ++unit) {
    const double scale = kExactPowers[3 * unit];
    if (number >= kEarliestLikelySeconds * scale && number <= kLatestLikelySeconds * scale)
      return static_cast<DateUnit>(unit);
  }
  return std::nullopt;
}

std::optional<double> CompactDate(uint64_t digits) {
  for (const int clock_digits : {0, 4, 6, 9}) {
    if (digits >= kIntegerPowers[8 + clock_digits]) continue;
    const auto date = static_cast<int>(digits / kIntegerPowers[clock_digits]);
    const auto clock =
        static_cast<int>(digits % kIntegerPowers[clock_digits] * kIntegerPowers[9 - clock_digits]);
    if (date < kEarliestCompactDate || (date > 21'001'231 && date != 99'991'231)) break;
    const absl::CivilDay day(date / 10'000, date / 100 % 100, date % 100);
    const int hour = clock / 10'000'000;
    const int minute = clock / 100'000 % 100;
    const int ms = clock % 100'000;
    if (day.month() != date / 100 % 100 || day.day() != date % 100 || hour > 23 || minute > 59 ||
        ms >= kMinuteMs)
      break;
    return StartOf(day) + (hour * kHourMs) + (minute * kMinuteMs) + ms;
  }
  return std::nullopt;
}

std::optional<double> CompactDateWithFraction(const DecimalNumber& number) {
  if (number.negative || number.power > 0 || number.power < -kMostDecimalPlaces)
    return std::nullopt;
  const uint64_t unit = kIntegerPowers[-number.power];
  const uint64_t whole = number.digits / unit;
  const std::optional<double> date = CompactDate(whole);
  if (!date || number.digits % unit == 0) return date;
  if (whole < kIntegerPowers[13] || whole >= kIntegerPowers[14]) return std::nullopt;
  return AddFraction(*date, DecimalNumber{number.digits % unit, number.power + 3}.ToDouble());
}

double DateFromDigits(DecimalNumber number, DateUnit unit) {
  if (unit == DateUnit::kSerial) return DateFromSerial(number.ToDouble());
  if (unit == DateUnit::kAuto) {
    // Its size is all that matters here, so it may be rounded twice.
    const int power = std::clamp(number.power, -22, 22);
    const auto digits = static_cast<double>(number.digits);
    const double size = power < 0 ? digits / kExactPowers[-power] : digits * kExactPowers[power];
    const std::optional<DateUnit> found = number.negative ? std::nullopt : UnitOfTime(size);
    if (const auto date = found ? std::nullopt : CompactDateWithFraction(number)) return *date;
    unit = found.value_or(DateUnit::kMilliseconds);
  }
  number.power += PowerToMilliseconds(unit);
  return CutMilliseconds(number);
}

double DateFromFloat(double number, DateUnit unit) {
  if (unit == DateUnit::kSerial) return DateFromSerial(number);
  if (unit == DateUnit::kAuto) {
    const std::optional<DateUnit> found = UnitOfTime(number);
    if (!found) {
      const bool whole = number > 0 && number < 0x1p53 && number == std::floor(number);
      return whole ? CompactDate(static_cast<uint64_t>(number)).value_or(number) : number;
    }
    unit = *found;
  }
  const int power = PowerToMilliseconds(unit);
  return power < 0 ? number / kExactPowers[-power] : number * kExactPowers[power];
}

}  // namespace millrace
