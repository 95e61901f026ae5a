#include "core/formats/logs/log_time.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_format.h"
#include "core/base/time/time_text.h"
#include "core/base/time/zone_names.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/logs/entry_parsers.h"

namespace millrace {
namespace {

// No time has its minutes further in than this.
constexpr size_t kFurthestClock = 40;

int TwoDigitsAt(std::string_view text, size_t at) {
  return (text[at] == ' ' ? 0 : (text[at] - '0') * 10) + (text[at + 1] - '0');
}

size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

// From 1, or 0 unless `text` starts with a month's three letters and a space.
int MonthOf(std::string_view text) {
  if (text.size() < 4 || text[3] != ' ') return 0;
  const auto* const month = std::ranges::find_if(kMonths, [&](std::string_view name) {
    return absl::StartsWithIgnoreCase(name, text.substr(0, 3));
  });
  return month == kMonths.end() ? 0 : static_cast<int>(month - kMonths.begin()) + 1;
}

// A word after a clock that is part of its time.
bool IsOfTime(std::string_view word) {
  const bool is_zone = word.size() > 2 && word.size() < 5 && !IsLevel(word) &&
                       std::ranges::all_of(word, absl::ascii_isupper) &&
                       (OffsetOfZone(word) || IsAmbiguousZone(word));
  const bool is_offset =
      (word.starts_with('+') || word.starts_with('-')) &&
      std::ranges::any_of(std::array{"?00", "?0000", "?00:00"}, [&](std::string_view shape) {
        return word.size() == shape.size() && HasShape(word, shape);
      });
  return is_zone || is_offset || word == "AM" || word == "PM";
}

// The length of what may be a time, whose minutes follow the colon at `clock`.
size_t MeasureTime(std::string_view text, size_t clock) {
  size_t end = clock + std::string_view(":00:00").size();
  if (HasShape(text.substr(end), ".0") || HasShape(text.substr(end), ",0"))
    end += 1 + CountDigits(text.substr(end + 1));
  if (HasShape(text.substr(end), "+00") || HasShape(text.substr(end), "-00")) {
    end += 1 + CountDigits(text.substr(end + 1));
    if (HasShape(text.substr(end), ":00")) end += 3;
  }
  end += text.substr(end).starts_with('Z');
  while (text.substr(end).starts_with(' ')) {
    const std::string_view rest = text.substr(end + 1, kFurthestClock);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t]"));
    // As in Tue Mar  4 10:00:00 2031.
    const bool is_year = word.size() == 4 && HasShape(word, "0000") && MonthOf(text.substr(4)) != 0;
    if (!is_year && !IsOfTime(word)) break;
    end += 1 + word.size();
  }
  return end;
}

}  // namespace

void AccessTimeReader::FindMinute(const char* p, int seconds) {
  const std::string_view text(p, kShape.size());
  minute_ = HasShape(text, kShape) ? ParseTime(text).value_or(kMissing) - (seconds * kSecondMs)
                                   : kMissing;
}

std::string_view LeadingTimeReader::Take(std::string_view& text, double latest) {
  std::string_view rest = text;
  const bool is_bracketed = absl::ConsumePrefix(&rest, "[");
  const size_t clock = FindClock(rest.substr(0, kFurthestClock));
  if (clock == std::string_view::npos) return {};
  // In 04/Mar/2031:10:00:00, the year looks like an hour.
  const size_t size =
      MeasureTime(rest, HasShape(rest.substr(clock), ":00:00:00") ? clock + 3 : clock);
  const std::string_view time = Spell(rest.substr(0, size), latest);
  rest.remove_prefix(size);
  if (time.empty()) return {};
  // The brackets may have more, such as a level.
  text = is_bracketed ? absl::StripPrefix(rest, "]") : rest;
  return time;
}

std::string_view LeadingTimeReader::Spell(std::string_view written, double latest) {
  if (const int month = MonthOf(written); month != 0) {
    const size_t day = HasShape(written, "??? 0 ") ? 3 : 4;
    if ((written[day] == ' ' || IsDigit(written[day])) && HasShape(written.substr(day), "?0 00:"))
      return WithYear(month, TwoDigitsAt(written, day), written.substr(day + 3), latest);
  }
  // As glog and klog write it.
  if (HasShape(written, "0000 00:"))
    return WithYear(TwoDigitsAt(written, 0), TwoDigitsAt(written, 2), written.substr(5), latest);

  if (const size_t comma = written.rfind(',');
      comma != std::string_view::npos && comma > FindClock(written)) {
    spelt_.Clear();
    spelt_.Append(written);
    spelt_.data()[comma] = '.';
    written = spelt_.view();
  }
  const bool is_time = HasShape(written, "0000-00-00?00:") || ParseTime(written) ||
                       HasAmbiguousDayAndMonth(written) || HasAmbiguousZone(written);
  return is_time ? written : std::string_view();
}

std::string_view LeadingTimeReader::WithYear(int month, int day, std::string_view clock,
                                             double latest) {
  constexpr int kLongestLeapGap = 8;
  // The log's zone may be up to a day ahead. With no clock at all, any year will do.
  const double last_day = std::isfinite(latest) ? FloorTo(latest, kDayMs) + kDayMs : 0;
  if (const std::tuple key(month, day, last_day); std::exchange(day_, key) != key) {
    date_.clear();
    const absl::civil_year_t last_year = DayOf(last_day).value_or(absl::CivilDay()).year();
    for (absl::civil_year_t year = last_year; year >= last_year - kLongestLeapGap && date_.empty();
         --year) {
      const absl::CivilDay date(year, month, day);
      if (date.month() == month && date.day() == day && StartOf(date) <= last_day)
        date_ = FormatTime(StartOf(date), "%Y-%m-%d ", {});
    }
  }
  if (date_.empty()) return {};
  spelt_.Clear();
  spelt_.Append(date_);
  spelt_.Append(clock);
  return spelt_.view();
}

}  // namespace millrace
