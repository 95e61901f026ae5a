#include "core/base/time/time_text.h"

#include <array>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// Consumes a time part by part. Each part reports whether it was there.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(absl::StripAsciiWhitespace(text)) {}

  // 2031-03-04, 2031/3/4 and 2031.03.04, or 2031-03 for the first of the month.
  bool YearFirst() {
    if (!Digits(4, 4, year_) || !OneOf("-/.")) return false;
    if (!Month() && !MonthName()) return false;
    return rest_.empty() || (OneOf("-/.") && Day() && ClockAndZone());
  }

  // 20310304T100000Z
  bool Basic() {
    return Digits(4, 4, year_) && Digits(2, 2, month_) && Digits(2, 2, day_) && OneOf("T") &&
           Digits(2, 2, hour_) && Digits(2, 2, minute_) &&
           (!Digits(2, 2, second_) || OptionalFraction()) && OptionalZone();
  }

  // Tue, 04 Mar 2031 10:00:00 GMT; [04/Mar/2031:10:00:00 +0100]; 4-Mar-31
  bool DayThenName() {
    const bool bracketed = OneOf("[");
    OptionalWeekday();
    if (!Day()) return false;
    DateGap();
    if (!MonthName()) return false;
    DateGap();
    if (!Digits(4, 4, year_) && !ShortYear()) return false;
    return ClockAndZone() && (!bracketed || OneOf("]"));
  }

  // March 4th, 2031 10:00 AM; Tue Mar  4 10:00:00 UTC 2031; Mar 2031
  bool NameThenDay() {
    OptionalWeekday();
    if (!MonthName()) return false;
    DateGap();
    if (Digits(4, 4, year_)) return true;
    if (!Day()) return false;
    DateGap();
    if (Digits(4, 4, year_)) return ClockAndZone();
    if (!Clock() || !OptionalZone()) return false;
    Spaces();
    return Digits(4, 4, year_);
  }

  bool AmbiguousDate() {
    return Day() && OneOf("-/.") && Digits(1, 2, month_) && OneOf("-/.") && Digits(2, 4, year_);
  }

  bool Pattern(std::string_view pattern) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == ' ') {
        Spaces();
      } else if (!(pattern[i] == '%' ? Conversion(pattern[++i]) : OneOf(pattern.substr(i, 1)))) {
        return false;
      }
    }
    return true;
  }

  // Nothing if text is left over, or a field is out of range.
  std::optional<double> Result() const {
    const absl::CivilDay day(year_, month_, day_);
    const bool end_of_day = hour_ == 24 && minute_ + second_ == 0 && fraction_ms_ == 0;
    if (!rest_.empty() || day.month() != month_ || day.day() != day_ ||
        (hour_ > 23 && !end_of_day) || minute_ > 59 || second_ > 60) {
      return std::nullopt;
    }
    const absl::CivilDay counted = day + (day_of_year_ - 1);
    if (day_of_year_ < 1 || counted.year() != year_) return std::nullopt;
    const int seconds = ((((hour_ * 60) + minute_) - offset_minutes_) * 60) + second_;
    return StartOf(counted) + (seconds * kSecondMs) + fraction_ms_;
  }

 private:
  bool Conversion(char letter) {
    switch (letter) {
      case 'Y': return Digits(4, 4, year_);
      case 'y': return ShortYear();
      case 'm': return Month();
      case 'b':
      case 'B':
      case 'h': return MonthName();
      case 'd':
      case 'e': Spaces(); return Digits(1, 2, day_);
      case 'j': return Digits(1, 3, day_of_year_);
      case 'a':
      case 'A': return Name(kWeekdays).has_value();
      case 'H':
      case 'I': return Digits(1, 2, hour_);
      case 'M': return Digits(1, 2, minute_);
      case 'S': return Digits(1, 2, second_);
      case 'f': return Fraction();
      case 'p': return (StartsWith("am") || StartsWith("pm")) && OptionalMeridiem();
      case 'z':
      case 'Z': return !rest_.empty() && OptionalZone();
      case 'F': return Pattern("%Y-%m-%d");
      case 'D': return Pattern("%m/%d/%y");
      case 'T': return Pattern("%H:%M:%S");
      case 'R': return Pattern("%H:%M");
      default: return OneOf("%");
    }
  }

  bool ClockAndZone() {
    if (rest_.empty() || StartsWith("]")) return true;
    if (!OneOf("Tt:_, ")) return false;
    Spaces();
    if (Word("at")) Spaces();
    return Clock() && OptionalZone();
  }

  bool Clock() {
    if (!Digits(1, 2, hour_)) return false;
    if (OneOf(":")) {
      if (!Digits(2, 2, minute_)) return false;
      if (OneOf(":") && !(Digits(2, 2, second_) && OptionalFraction())) return false;
    }
    return OptionalMeridiem();
  }

  bool OptionalFraction() { return !OneOf(".,") || Fraction(); }

  bool Fraction() {
    size_t count = 0;
    while (count < rest_.size() && IsDigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, std::min<size_t>(count, 15));
    fraction_ms_ = ParseNumber(digits, 3 - static_cast<int>(digits.size())).value_or(0);
    rest_.remove_prefix(count);
    return count > 0;
  }

  bool OptionalMeridiem() {
    Spaces();
    const bool afternoon = Word("pm");
    if (!afternoon && !Word("am")) return true;
    const bool valid = hour_ >= 1 && hour_ <= 12;
    hour_ = (hour_ % 12) + (afternoon ? 12 : 0);
    return valid;
  }

  // Other names of zones are left unread: most stand for several offsets.
  bool OptionalZone() {
    Spaces();
    const bool named = Word("z") || Word("utc") || Word("gmt");
    const int sign = StartsWith("-") ? -1 : 1;
    if (!OneOf("+-")) return true;
    int hours = 0;
    int minutes = 0;
    if (!Digits(named ? 1 : 2, 2, hours)) return false;
    const bool colon = OneOf(":");
    if (!Digits(2, 2, minutes) && colon) return false;
    offset_minutes_ = sign * ((hours * 60) + minutes);
    // JavaScript, Java and Go add the zone's name after its offset.
    Spaces();
    if ((StartsWith("(") && rest_.ends_with(')')) || (StartsWith("[") && rest_.ends_with(']')))
      rest_ = {};
    while (!rest_.empty() && absl::ascii_isupper(rest_[0])) rest_.remove_prefix(1);
    return hours < 24 && minutes < 60;
  }

  bool Month() { return Digits(1, 2, month_); }

  bool MonthName() {
    const std::optional<int> index = Name(kMonths);
    month_ = index.value_or(0) + 1;
    return index.has_value();
  }

  bool Day() {
    if (!Digits(1, 2, day_)) return false;
    for (const std::string_view suffix : {"st", "nd", "rd", "th"}) Word(suffix);
    return true;
  }

  // As POSIX reads it: 69 is 1969 and 68 is 2068.
  bool ShortYear() {
    if (!Digits(2, 2, year_)) return false;
    year_ += year_ < 69 ? 2000 : 1900;
    return true;
  }

  void OptionalWeekday() {
    if (Name(kWeekdays)) DateGap();
  }

  // Any start of a name that has three letters or more.
  std::optional<int> Name(std::span<const std::string_view> names) {
    size_t length = 0;
    while (length < rest_.size() && absl::ascii_isalpha(rest_[length])) ++length;
    for (size_t i = 0; i < names.size() && length >= 3; ++i) {
      if (absl::StartsWithIgnoreCase(names[i], rest_.substr(0, length))) {
        rest_.remove_prefix(length);
        return static_cast<int>(i);
      }
    }
    return std::nullopt;
  }

  // Consumes nothing unless there are at least `fewest`.
  bool Digits(size_t fewest, size_t most, int& out) {
    size_t count = 0;
    int value = 0;
    for (; count < std::min(most, rest_.size()) && IsDigit(rest_[count]); ++count) {
      value = (value * 10) + (rest_[count] - '0');
    }
    if (count < fewest) return false;
    rest_.remove_prefix(count);
    out = value;
    return true;
  }

  void DateGap() {
    OneOf("-/.,");
    Spaces();
  }

  // Spreadsheets and browsers put a narrow no-break space before AM and PM.
  void Spaces() {
    while (OneOf(" ") || Word("\u202F")) {
    }
  }

  bool StartsWith(std::string_view word) const { return absl::StartsWithIgnoreCase(rest_, word); }

  bool Word(std::string_view word) {
    const bool found = StartsWith(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  bool OneOf(std::string_view characters) {
    const bool found = !rest_.empty() && absl::StrContains(characters, rest_[0]);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view rest_;
  int year_ = 1970;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 1;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  double fraction_ms_ = 0;
  int offset_minutes_ = 0;
};

bool HasTwoDigits(const char* p) { return IsDigit(p[0]) && IsDigit(p[1]); }
int TwoDigits(const char* p) { return ((p[0] - '0') * 10) + (p[1] - '0'); }

}  // namespace

std::optional<double> ParseTime(std::string_view text) {
  for (const auto spelling : {&TimeReader::YearFirst, &TimeReader::DayThenName,
                              &TimeReader::NameThenDay, &TimeReader::Basic}) {
    TimeReader reader(text);
    if ((reader.*spelling)()) return reader.Result();
  }
  return std::nullopt;
}

bool HasAmbiguousDayAndMonth(std::string_view text) { return TimeReader(text).AmbiguousDate(); }

absl::Status CheckTimePattern(std::string_view pattern) {
  constexpr std::string_view kConversions = "YymbBhdejaAHIMSfpzZFDTR%";
  bool has_year = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') continue;
    ++i;
    if (i == pattern.size() || !absl::StrContains(kConversions, pattern[i])) {
      return BadOption("the pattern ", Quoted(pattern), " has the unknown conversion ",
                       Quoted(pattern.substr(i - 1, 2)), "; % may be followed by one of ",
                       kConversions);
    }
    has_year |= absl::StrContains("YyFD", pattern[i]);
  }
  if (!has_year) return BadOption("the pattern ", Quoted(pattern), " has no year, such as %Y");
  return absl::OkStatus();
}

std::optional<double> ParseTime(std::string_view text, std::string_view pattern) {
  TimeReader reader(text);
  return reader.Pattern(pattern) ? reader.Result() : std::nullopt;
}

std::optional<double> ParseDuration(std::string_view text) {
  if (text.ends_with("ms")) return ParseNumber(text.substr(0, text.size() - 2));
  constexpr std::pair<char, double> kUnits[] = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  for (const auto& [suffix, seconds] : kUnits) {
    if (!text.ends_with(suffix)) continue;
    const std::optional<double> thousands = ParseNumber(text.substr(0, text.size() - 1), 3);
    return thousands ? std::optional(*thousands * seconds) : std::nullopt;
  }
  return ParseNumber(text);
}

const char* IsoTimeReader::Read(const char* p, double& out) {
  constexpr size_t kMinuteLength = 16;
  if (LoadWord(p) != date_bytes_ || LoadWord(p + 8) != minute_bytes_) {
    if (p[4] != '-' || p[7] != '-' || p[13] != ':' || !IsDigit(p[0]) || !HasTwoDigits(p + 8) ||
        !HasTwoDigits(p + 11) || !HasTwoDigits(p + 14) || TwoDigits(p + 11) > 23 ||
        (p[10] != 'T' && p[10] != ' ')) {
      return nullptr;
    }
    const std::optional<double> minute = ParseTime({p, kMinuteLength});
    if (!minute) return nullptr;
    date_bytes_ = LoadWord(p);
    minute_bytes_ = LoadWord(p + 8);
    minute_ = *minute;
  }
  p += kMinuteLength;
  if (*p != ':' || !HasTwoDigits(p + 1) || TwoDigits(p + 1) > 59) return nullptr;
  int seconds = TwoDigits(p + 1);
  p += 3;

  double fraction_ms = 0;
  if (*p == '.') {
    uint64_t digits = 0;
    const char* end = AppendDigits(++p, digits);
    const auto count = static_cast<size_t>(end - p);
    if (count == 0 || count > 15) return nullptr;
    const auto value = static_cast<double>(static_cast<int64_t>(digits));
    fraction_ms = count <= 3 ? value * kExactPowers[3 - count] : value / kExactPowers[count - 3];
    p = end;
  }

  if (*p == 'Z') {
    ++p;
  } else if (*p == '+' || *p == '-') {
    if (!HasTwoDigits(p + 1) || p[3] != ':' || !HasTwoDigits(p + 4) || TwoDigits(p + 1) > 23 ||
        TwoDigits(p + 4) > 59) {
      return nullptr;
    }
    seconds += (*p == '+' ? -60 : 60) * ((TwoDigits(p + 1) * 60) + TwoDigits(p + 4));
    p += 6;
  }
  out = minute_ + (seconds * kSecondMs) + fraction_ms;
  return p;
}

}  // namespace millrace
