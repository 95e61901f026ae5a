#include "core/base/time/time_text.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/zone_names.h"

namespace millrace {
namespace {

// Consumes a time part by part. Each part reports whether it was there.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(absl::StripAsciiWhitespace(text)) {}

  // Tries each spelling, or else `pattern` if that is not empty.
  bool Read(std::string_view pattern) {
    if (!pattern.empty()) return Pattern(pattern) && (has_clock_ || ClockAndZone());
    if (rest_.starts_with('[') && rest_.ends_with(']')) rest_ = rest_.substr(1, rest_.size() - 2);
    if (Name(kWeekdays)) DateGap();
    const TimeReader start = *this;
    for (const auto spelling : {&TimeReader::YearFirst, &TimeReader::DayThenName,
                                &TimeReader::NameThenDay, &TimeReader::Basic}) {
      if ((this->*spelling)()) return true;
      *this = start;
    }
    return false;
  }

  bool has_ambiguous_zone() const { return has_ambiguous_zone_; }

  bool AmbiguousDate() {
    return Day() && OneOf("-/.") && Digits(1, 2, month_) && OneOf("-/.") && Digits(2, 4, year_);
  }

  // Nothing if text is left over, or a field is out of range.
  std::optional<WrittenTime> Result() const {
    const absl::CivilDay day(year_, month_, day_);
    const bool end_of_day = hour_ == 24 && minute_ + second_ == 0 && fraction_ms_ == 0;
    if (!rest_.empty() || day.month() != month_ || day.day() != day_ ||
        (hour_ > 23 && !end_of_day) || minute_ > 59 || second_ > 60) {
      return std::nullopt;
    }
    if (has_meridiem_ && (hour_ < 1 || hour_ > 12)) return std::nullopt;
    const int hour = has_meridiem_ ? (hour_ % 12) + (is_afternoon_ ? 12 : 0) : hour_;
    const absl::CivilDay counted = day + (day_of_year_ - 1);
    if (day_of_year_ < 1 || counted.year() != year_) return std::nullopt;
    const int seconds = (((hour * 60) + minute_) * 60) + second_;
    return WrittenTime{StartOf(counted) + (seconds * kSecondMs), fraction_ms_, offset_minutes_};
  }

 private:
  // 2031-03-04, 2031/3/4, 2031.03.04, 2031:03:04 or 2031年3月4日; 2031-03 is the first of the
  // month.
  bool YearFirst() {
    if (!Digits(4, 4, year_)) return false;
    if (Word("年")) return Month() && Word("月") && Day() && Word("日") && ClockAndZone();
    for (const std::string_view gap : {":", "_", ". "}) {
      if (!Word(gap)) continue;
      if (!Month() || !Word(gap) || !Day()) return false;
      if (gap == ". ") OneOf(".");
      return ClockAndZone();
    }
    if (!OneOf("-/.") || (!Month() && !MonthName())) return false;
    return rest_.empty() || (OneOf("-/.") && Day() && ClockAndZone());
  }

  // 20310304T100000Z, 20310304_100000, 20310304-10:00:00.123 and 20310304100000Z. Digits alone are
  // a number, and with a bare hour or an offset they may be an id.
  bool Basic() {
    if (!Digits(4, 4, year_) || !Digits(2, 2, month_) || !Digits(2, 2, day_)) return false;
    if (OneOf("T")) return Clock() && OptionalZone();
    if (year_ < 1900 || year_ > 2100) return false;
    if (OneOf("_- ")) return Clock() && has_seconds_ && OptionalZone();
    return Clock() && has_seconds_ && !rest_.empty() && OptionalZone();
  }

  // 04 Mar 2031 10:00:00 GMT; 04/Mar/2031:10:00:00 +0100; 4-Mar-31; 4 Mar 10:00:00 UTC 2031
  bool DayThenName() {
    if (!Day()) return false;
    DateGap();
    if (Word("of ")) Spaces();
    if (!MonthName()) return false;
    const bool spaced = rest_.starts_with(' ');
    DateGap();
    if (spaced && rest_.find(':') <= 2) return ClockThenYear();
    return (Digits(4, 4, year_) || ShortYear()) && ClockAndZone();
  }

  // March 4th, 2031 10:00 AM; Mar  4 10:00:00 UTC 2031; Mar 2031
  bool NameThenDay() {
    if (!MonthName()) return false;
    DateGap();
    if (Digits(4, 4, year_)) return true;
    if (!Day()) return false;
    DateGap();
    return Digits(4, 4, year_) ? ClockAndZone() : ClockThenYear();
  }

  bool ClockThenYear() {
    if (!Clock() || !OptionalZone()) return false;
    Spaces();
    return Digits(4, 4, year_) && OptionalZone();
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

  bool Conversion(char letter) {
    has_clock_ |= absl::StrContains("HIMSfpzZ", letter);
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
      case 'p': return (StartsWith("a") || StartsWith("p")) && OptionalMeridiem() && has_meridiem_;
      case 'z':
      case 'Z': return !rest_.empty() && OptionalZone();
      case 'F': return Pattern("%Y-%m-%d");
      case 'D': return Pattern("%m/%d/%y");
      case 'T': return Pattern("%H:%M:%S");
      case 'R': return Pattern("%H:%M");
      default: return OneOf("%");
    }
  }

  // What may follow a date.
  bool ClockAndZone() {
    if (rest_.empty()) return true;
    // With no seconds, 2031-03-04-05:00 may be a date and an offset.
    if (OneOf("-")) {
      const bool may_be_offset = rest_.find(':') == 2 || CountDigits() == rest_.size();
      return Clock() && (has_seconds_ || !may_be_offset) && OptionalZone();
    }
    const bool joined = OneOf("Tt:_,");
    const size_t before_spaces = rest_.size();
    Spaces();
    const bool spaced = rest_.size() < before_spaces;
    if (Word("at ") || Word("@ ") || Word("- ")) Spaces();
    if (CountDigits() == 0) return !joined && !rest_.empty() && OptionalZone();
    return (joined || spaced) && Clock() && OptionalZone();
  }

  // 10, 10:15, 10:15:30.5 or 4:30 PM; and as names of files have it, 10-15-30, 10.15.30 or 101530.
  bool Clock() {
    const size_t count = CountDigits();
    if (count == 4 || count == 6) {
      Digits(2, 2, hour_);
      Digits(2, 2, minute_);
      has_seconds_ = Digits(2, 2, second_);
      return !has_seconds_ || OptionalFraction();
    }
    if (count > 2 || !Digits(1, 2, hour_)) return false;
    const char gap = rest_.empty() ? '\0' : rest_[0];
    // After a bare hour, -05:00 and -0500 are offsets.
    const bool is_offset = gap == '-' && rest_.find(':') == 3;
    if (!is_offset && absl::StrContains(":-._h", gap) && ClockPart(gap, 2, minute_)) {
      has_seconds_ = ClockPart(gap, 2, second_);
      int ms = 0;
      if (has_seconds_ && ClockPart(gap, 3, ms)) {
        fraction_ms_ = ms;
      } else if (has_seconds_ && !OptionalFraction()) {
        return false;
      }
    }
    return OptionalMeridiem();
  }

  // Takes `gap` and just `count` digits, or nothing.
  bool ClockPart(char gap, size_t count, int& out) {
    if (!rest_.starts_with(gap) || CountDigits(1) != count) return false;
    rest_.remove_prefix(1);
    return Digits(count, count, out);
  }

  bool OptionalFraction() { return !OneOf(".,") || Fraction(); }

  bool Fraction() {
    const size_t count = CountDigits();
    DecimalNumber ms = {.power = 3};
    for (const char digit : rest_.substr(0, std::min<size_t>(count, 15))) {
      ms.digits = (ms.digits * 10) + (digit - '0');
      --ms.power;
    }
    fraction_ms_ = ms.ToDouble();
    rest_.remove_prefix(count);
    return count > 0;
  }

  bool OptionalMeridiem() {
    Spaces();
    if (CountLetters() > 2) return true;  // A zone, such as AMT.
    is_afternoon_ = Word("pm") || Word("p.m.");
    has_meridiem_ = is_afternoon_ || Word("am") || Word("a.m.");
    return true;
  }

  // A name, an offset, or both in either order. The offset is the one that is believed.
  bool OptionalZone() {
    Spaces();
    if (rest_.empty()) return true;
    const std::string_view name = ZoneName();
    const std::optional<int> named = OffsetOfZone(name.substr(name.starts_with("Etc/") ? 4 : 0));
    const bool ambiguous = !named && (IsAmbiguousZone(name) || absl::StrContains(name, '/'));
    if (!name.empty() && !named && !ambiguous) return false;
    Spaces();
    // A lone digit is an offset only from UTC, since EST+5 has its sign the other way round.
    const bool is_utc = named == 0 && !name.starts_with("Etc/");
    if (const std::optional<int> offset = Offset(is_utc ? 1 : 2)) {
      offset_minutes_ = offset;
      if (name.starts_with("Etc/")) return false;
    } else if (name.empty()) {
      return true;
    } else if (named) {
      offset_minutes_ = named;
      if (name != "Z") return true;
    } else {
      has_ambiguous_zone_ = true;
      return true;
    }
    SkipZoneRemarks();
    return true;
  }

  // EST or Europe/Paris, perhaps in brackets. Empty if there is none.
  std::string_view ZoneName() {
    const char close = rest_.starts_with('[') ? ']' : ')';
    const size_t start = rest_.starts_with('[') || rest_.starts_with('(');
    size_t end = start;
    while (end < rest_.size() && (absl::ascii_isalpha(rest_[end]) ||
                                  (end > start && (rest_[end] == '/' || rest_[end] == '_'))))
      ++end;
    if (end == start || (start > 0 && !rest_.substr(end).starts_with(close))) return {};
    const std::string_view name = rest_.substr(start, end - start);
    rest_.remove_prefix(end + start);
    return name;
  }

  // In minutes. Consumes nothing unless there is a valid one.
  std::optional<int> Offset(size_t fewest_digits) {
    const std::string_view before = rest_;
    const bool behind = OneOf("-") || Word("−");
    int hours = 0;
    int minutes = 0;
    if ((behind || OneOf("+")) && CountDigits() != 3 &&
        Digits(rest_.find(':') == 1 ? 1 : fewest_digits, 2, hours)) {
      if (ClockPart(':', 2, minutes)) {
        Word(":00");
      } else {
        Digits(2, 2, minutes);
      }
      if (hours < 24 && minutes < 60) return (behind ? -1 : 1) * ((hours * 60) + minutes);
    }
    rest_ = before;
    return std::nullopt;
  }

  // What JavaScript, Java and Go add to an offset: the zone's name, which in Go may be the offset
  // again, and a reading of the monotonic clock.
  void SkipZoneRemarks() {
    Spaces();
    if ((StartsWith("(") && rest_.ends_with(')')) || (StartsWith("[") && rest_.ends_with(']')))
      rest_ = {};
    const std::string_view before = rest_;
    const bool skipped = !rest_.empty() && absl::ascii_isupper(rest_[0])
                             ? ZoneName().size() > 2
                             : Offset(2) == offset_minutes_.value_or(0);
    if (!skipped) rest_ = before;
    Spaces();
    if (StartsWith("m=") && ParseNumber(rest_.substr(2))) rest_ = {};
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

  size_t CountDigits(size_t from = 0) const {
    size_t end = from;
    while (end < rest_.size() && IsDigit(rest_[end])) ++end;
    return end - from;
  }

  size_t CountLetters() const {
    return std::ranges::find_if_not(rest_, absl::ascii_isalpha) - rest_.begin();
  }

  // Any start of a name that has three letters or more.
  std::optional<int> Name(std::span<const std::string_view> names) {
    const size_t length = CountLetters();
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
    if (!Word(".,")) OneOf("-/.,");
    Spaces();
  }

  // Spreadsheets and browsers put a narrow no-break space before AM and PM.
  void Spaces() {
    while (OneOf(" ") || Word("\u202F") || Word("\u00A0")) {
    }
  }

  bool StartsWith(std::string_view word) const {
    // Most words that are tried differ at once.
    return !rest_.empty() && (rest_[0] | 0x20) == (word[0] | 0x20) &&
           absl::StartsWithIgnoreCase(rest_, word);
  }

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
  std::optional<int> offset_minutes_;
  bool has_clock_ = false;  // In its pattern.
  bool has_seconds_ = false;
  bool has_meridiem_ = false;
  bool is_afternoon_ = false;
  bool has_ambiguous_zone_ = false;
};

}  // namespace

bool HasAmbiguousZone(std::string_view text, std::string_view pattern) {
  TimeReader reader(text);
  return reader.Read(pattern) && reader.has_ambiguous_zone() && reader.Result();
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

double WrittenTime::Clock() const { return AddFraction(whole, fraction_ms); }

double WrittenTime::Instant(const TimeZone& zone) const {
  return AddFraction(offset_minutes ? whole - (*offset_minutes * kMinuteMs) : zone.ToInstant(whole),
                     fraction_ms);
}

std::optional<WrittenTime> WrittenTime::Read(std::string_view text, std::string_view pattern) {
  TimeReader reader(text);
  return reader.Read(pattern) && !reader.has_ambiguous_zone() ? reader.Result() : std::nullopt;
}

std::optional<double> ParseTime(std::string_view text, std::string_view pattern,
                                const TimeZone& zone) {
  // As .NET writes JSON. An offset there only says where the time was taken.
  if (pattern.empty() && absl::ConsumePrefix(&text, "/Date(")) {
    if (!absl::ConsumeSuffix(&text, ")/")) return std::nullopt;
    const std::optional<Int128> ms = ParseInteger(text.substr(0, text.find_first_of("+-", 1)));
    if (!ms || !FitsInt64(*ms)) return std::nullopt;
    return static_cast<double>(static_cast<int64_t>(*ms));
  }
  const std::optional<WrittenTime> written = WrittenTime::Read(text, pattern);
  return written ? std::optional(written->Instant(zone)) : std::nullopt;
}

std::optional<double> ParseDuration(std::string_view text) {
  if (text.ends_with("ms")) return ParseNumber(text.substr(0, text.size() - 2));
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}, {"mo", kMeanMonthMs / 1000}};
  for (const auto& [suffix, seconds] : kUnits) {
    if (!absl::ConsumeSuffix(&text, suffix)) continue;
    const std::optional<double> thousands = ParseNumber(text, 3);
    return thousands ? std::optional(*thousands * seconds) : std::nullopt;
  }
  return ParseNumber(text);
}

}  // namespace millrace
