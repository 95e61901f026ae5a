#include "core/base/time/time_format.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_unit.h"

namespace millrace {
namespace {

constexpr std::string_view kFormatLetters = "aAbBcdfFgGhHIjmMpSTuUVwWxXyYzZ%";

class TimeWriter {
 public:
  TimeWriter(double instant, const TimeZone& zone)
      : zone_(zone), offset_(zone.OffsetAt(instant)), time_(instant + offset_) {}

  void Write(std::string_view pattern) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '%' || i + 1 == pattern.size()) {
        text += pattern[i];
        continue;
      }
      ++i;
      const bool has_flag = absl::StrContains("-:", pattern[i]) && i + 1 < pattern.size();
      flag_ = has_flag ? pattern[i++] : '\0';
      Convert(pattern[i]);
    }
  }

  std::string text;

 private:
  int64_t Part(TimeUnit unit) const { return static_cast<int64_t>(PartOf(time_, unit)); }

  int64_t Microseconds() const {
    const double ms = std::floor(time_);
    return ((Part(TimeUnit::kMillisecond) % 1000) * 1000) + MicrosecondsOf(time_ - ms);
  }

  void Number(int64_t value, size_t width) {
    const std::string digits = absl::StrCat(std::abs(value));
    if (value < 0) text += '-';
    if (flag_ != '-') text.append(width - std::min(width, digits.size()), '0');
    text += digits;
  }

  void Name(std::string_view name, bool is_short) {
    text += absl::ascii_toupper(name[0]);
    text += name.substr(1, is_short ? 2 : name.size());
  }

  void Offset() {
    const auto minutes = static_cast<int64_t>(std::abs(offset_) / kMinuteMs);
    text += offset_ < 0 ? '-' : '+';
    Number(minutes / 60, 2);
    if (minutes % 60 == 0 && flag_ != ':') return;
    text += ':';
    Number(minutes % 60, 2);
  }

  void Fraction() {
    if (Microseconds() == 0) return;
    Write(".%f");
    text.erase(text.find_last_not_of('0') + 1);
  }

  void Convert(char letter) {
    using enum TimeUnit;
    switch (letter) {
      case 'a':
      case 'A': return Name(kWeekdays[Part(kIsoDayOfWeek) - 1], letter == 'a');
      case 'b':
      case 'h':
      case 'B': return Name(kMonths[Part(kMonth) - 1], letter != 'B');
      case 'c': return Write("%F %T");
      case 'd': return Number(Part(kDay), 2);
      case 'E': return Fraction();
      case 'f': return Number(Microseconds(), 6);
      case 'g': return Number(Microseconds() / 1000, 3);
      case 'G': return Number(Part(kIsoYear), 4);
      case 'H': return Number(Part(kHour), 2);
      case 'I': return Number(((Part(kHour) + 11) % 12) + 1, 2);
      case 'j': return Number(Part(kDayOfYear), 3);
      case 'm': return Number(Part(kMonth), 2);
      case 'M': return Number(Part(kMinute), 2);
      case 'p': return Write(Part(kHour) < 12 ? "AM" : "PM");
      case 'S': return Number(Part(kSecond), 2);
      case 'u': return Number(Part(kIsoDayOfWeek), 1);
      case 'U': return Number((Part(kDayOfYear) + 6 - Part(kDayOfWeek)) / 7, 2);
      case 'V': return Number(Part(kWeek), 2);
      case 'w': return Number(Part(kDayOfWeek), 1);
      case 'W': return Number((Part(kDayOfYear) + 7 - Part(kIsoDayOfWeek)) / 7, 2);
      case 'x':
      case 'F': return Write("%Y-%m-%d");
      case 'X':
      case 'T': return Write("%H:%M:%S");
      case 'y': return Number(std::abs(Part(kYear)) % 100, 2);
      case 'Y': return Number(Part(kYear), 4);
      case 'z': return Offset();
      case 'Z': text += zone_.name(); return;
      default: text += letter;
    }
  }

  const TimeZone& zone_;
  double offset_;
  double time_;
  char flag_ = '\0';
};

}  // namespace

absl::Status CheckTimeFormat(std::string_view pattern) {
  for (size_t i = pattern.find('%'); i != std::string_view::npos; i = pattern.find('%', i + 1)) {
    const size_t start = i;
    i += pattern.substr(i).starts_with("%-") ? 2 : 1;
    if (i < pattern.size() && absl::StrContains(kFormatLetters, pattern[i])) continue;
    return BadOption("the pattern ", Quoted(pattern), " has the unknown conversion ",
                     Quoted(pattern.substr(start, i + 1 - start)), "; % may be followed by one of ",
                     kFormatLetters);
  }
  return absl::OkStatus();
}

double StepOfTimeFormat(std::string_view pattern) {
  constexpr std::pair<std::string_view, double> kSteps[] = {
      {"aAbBdFGhjmuUVwWxyYzZ%", kDayMs}, {"HIp", kHourMs}, {"M", kMinuteMs}, {"cSTX", kSecondMs}};
  double step = kDayMs;
  for (size_t i = pattern.find('%'); i != std::string_view::npos; i = pattern.find('%', i + 1)) {
    i += pattern.substr(i).starts_with("%-") ? 2 : 1;
    const auto* found = std::ranges::find_if(kSteps, [&](const auto& each) {
      return i < pattern.size() && absl::StrContains(each.first, pattern[i]);
    });
    step = std::min(step, found == std::end(kSteps) ? 0 : found->second);
  }
  return step;
}

std::string FormatTime(double instant, std::string_view pattern, const TimeZone& zone) {
  if (!DayOf(zone.ToLocal(instant))) return "";
  TimeWriter writer(instant, zone);
  writer.Write(pattern);
  return std::move(writer.text);
}

}  // namespace millrace
