#include "core/base/time/time_unit.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

// Indexed by TimeUnit. Each name is between spaces, and the first is the usual one.
constexpr std::string_view kUnitSpellings[] = {
    " microsecond microseconds us usec usecs ",
    " millisecond milliseconds ms msec msecs ",
    " second seconds s sec secs ",
    " minute minutes m min mins ",
    " hour hours h hr hrs ",
    " day days d dayofmonth ",
    " week weeks w weekofyear ",
    " month months mo mon mons ",
    " quarter quarters ",
    " year years y yr yrs ",
    " decade decades ",
    " dayofweek dow weekday ",
    " isodow ",
    " dayofyear doy ",
    " isoyear ",
    " epoch ",
};

std::string_view TakeWhile(std::string_view& text, bool (*test)(char)) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const std::string_view taken =
      text.substr(0, std::ranges::find_if_not(text, test) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> ParseClock(std::string_view text) {
  const double sign = absl::ConsumePrefix(&text, "-") ? -1 : 1;
  double ms = 0;
  double unit = kHourMs;
  for (const std::string_view part : absl::StrSplit(text, ':')) {
    const std::optional<double> count = ParseNumber(part);
    if (!count || unit < kSecondMs) return std::nullopt;
    ms += *count * unit;
    unit /= 60;
  }
  return sign * ms;
}

// What is left over of a month or a day goes to the next smaller unit.
void AddUnits(double count, Interval unit, Interval& sum) {
  const double months = count * unit.months;
  const double days = (count * unit.days) + (30 * (months - std::trunc(months)));
  sum.months += std::trunc(months);
  sum.days += std::trunc(days);
  sum.ms += std::round(1000 * ((count * unit.ms) + (kDayMs * (days - std::trunc(days))))) / 1000;
}

int WeekdayFromMonday(absl::CivilDay day) { return static_cast<int>(absl::GetWeekday(day)); }

// A week belongs to the year that has this day of it.
absl::CivilDay ThursdayOf(absl::CivilDay day) { return day - WeekdayFromMonday(day) + 3; }

double PartOfDay(absl::CivilDay day, TimeUnit unit) {
  using enum TimeUnit;
  switch (unit) {
    case kDay: return day.day();
    case kWeek: return FloorDivide(absl::GetYearDay(ThursdayOf(day)) + 6, 7);
    case kMonth: return day.month();
    case kQuarter: return FloorDivide(day.month() + 2, 3);
    case kDecade: return std::trunc(static_cast<double>(day.year()) / 10);
    case kDayOfWeek: return (WeekdayFromMonday(day) + 1) % 7;
    case kIsoDayOfWeek: return WeekdayFromMonday(day) + 1;
    case kDayOfYear: return absl::GetYearDay(day);
    case kIsoYear: return static_cast<double>(ThursdayOf(day).year());
    default: return static_cast<double>(day.year());
  }
}

}  // namespace

std::optional<TimeUnit> FindTimeUnit(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (size_t i = 0; i < std::size(kUnitSpellings); ++i) {
    if (IsAmong(lower, kUnitSpellings[i])) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

std::vector<std::string> TimeUnitNames() {
  std::vector<std::string> names;
  for (const std::string_view all : kUnitSpellings)
    names.emplace_back(all.substr(1, all.find(' ', 1) - 1));
  return names;
}

Interval Interval::Of(TimeUnit unit) {
  constexpr Interval kLengths[] = {{.ms = 0.001},     {.ms = 1},       {.ms = kSecondMs},
                                   {.ms = kMinuteMs}, {.ms = kHourMs}, {.days = 1},
                                   {.days = 7},       {.months = 1},   {.months = 3},
                                   {.months = 12},    {.months = 120}};
  return kLengths[static_cast<size_t>(unit)];
}

std::optional<Interval> Interval::Parse(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const double sign = absl::ConsumeSuffix(&text, " ago") ? -1 : 1;
  if (text.empty()) return std::nullopt;
  Interval sum;
  while (!text.empty()) {
    const std::string_view digits =
        TakeWhile(text, [](char c) { return IsDigit(c) || absl::StrContains("+-.:", c); });
    const std::string_view word = TakeWhile(text, [](char c) { return absl::ascii_isalpha(c); });
    const bool is_clock = absl::StrContains(digits, ':') && word.empty();
    const std::optional<double> count = is_clock ? ParseClock(digits) : ParseNumber(digits);
    const std::optional<TimeUnit> unit = is_clock ? TimeUnit::kMillisecond : FindTimeUnit(word);
    if (!count || !unit || !HasLength(*unit)) return std::nullopt;
    AddUnits(sign * *count, Of(*unit), sum);
  }
  return sum;
}

double PartOf(double time, TimeUnit unit) {
  const auto within = [&](double span) { return time - FloorTo(time, span); };
  switch (unit) {
    case TimeUnit::kMicrosecond: return std::round(within(kMinuteMs) * 1000);
    case TimeUnit::kMillisecond: return std::floor(within(kMinuteMs));
    case TimeUnit::kSecond: return FloorDivide(within(kMinuteMs), kSecondMs);
    case TimeUnit::kMinute: return FloorDivide(within(kHourMs), kMinuteMs);
    case TimeUnit::kHour: return FloorDivide(within(kDayMs), kHourMs);
    case TimeUnit::kEpoch: return time / kSecondMs;
    default: break;
  }
  const std::optional<absl::CivilDay> day = DayOf(time);
  return day ? PartOfDay(*day, unit) : kMissing;
}

double Truncate(double time, TimeUnit unit) {
  const Interval length = Interval::Of(unit);
  if (unit == TimeUnit::kMicrosecond) return time;
  if (unit == TimeUnit::kWeek) return FloorTo(time - kFirstMondayMs, 7 * kDayMs) + kFirstMondayMs;
  if (length.months == 0) return FloorTo(time, length.ms + (length.days * kDayMs));
  return AddMonths(0, FloorTo(MonthsSince1970(time), length.months));
}

double MonthsSince1970(double time) {
  const std::optional<absl::CivilDay> day = DayOf(time);
  return day ? static_cast<double>(absl::CivilMonth(*day) - absl::CivilMonth(1970)) : kMissing;
}

double AddMonths(double time, double months) {
  constexpr double kMostMonths = 1e7;
  const std::optional<absl::CivilDay> day = DayOf(time);
  if (!day || !(std::abs(months) < kMostMonths)) return kMissing;
  const absl::CivilMonth month = absl::CivilMonth(*day) + static_cast<int64_t>(months);
  const absl::CivilDay moved =
      std::min(absl::CivilDay(month) + (day->day() - 1), absl::CivilDay(month + 1) - 1);
  return time + (StartOf(moved) - StartOf(*day));
}

}  // namespace millrace
