#include "core/base/time/time_zone.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

TimeZone::Loader& HostLoader() {
  static TimeZone::Loader loader = nullptr;
  return loader;
}

// Natively a name is a path in the database, so nothing else may get that far.
bool IsSpeltAsZone(std::string_view name) {
  constexpr size_t kLongestName = 64;
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/_+-", c);
  };
  return !name.empty() && name.size() <= kLongestName && absl::ascii_isupper(name[0]) &&
         std::ranges::all_of(name, is_allowed);
}

// No zone has changed its offset twice within a day.
struct ZoneDay {
  static ZoneDay Find(const TimeZone::Rules& rules, double start) {
    ZoneDay day{&rules, start, start + kDayMs, rules.OffsetAt(start),
                rules.OffsetAt(start + kDayMs)};
    for (double unchanged = start; day.before != day.after && day.change - unchanged > kSecondMs;) {
      const double middle = FloorTo((unchanged + day.change) / 2, kSecondMs);
      (rules.OffsetAt(middle) == day.before ? unchanged : day.change) = middle;
    }
    return day;
  }

  const TimeZone::Rules* rules;
  double start;
  double change;
  double before;
  double after;
};

}  // namespace

void TimeZone::SetLoader(Loader loader) { HostLoader() = loader; }

absl::StatusOr<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone zone;
  if (absl::EqualsIgnoreCase(name, "UTC")) return zone;
  zone.name_ = name;
  if (IsSpeltAsZone(name) && HostLoader() != nullptr) zone.rules_ = HostLoader()(zone.name_);
  if (zone.rules_ != nullptr) return zone;
  return BadOption(Quoted(name),
                   " is not a time zone; give an IANA name, such as 'Europe/Paris' or 'UTC'");
}

// Asking the host can take microseconds.
double TimeZone::CachedOffsetAt(double instant) const {
  constexpr double kCalendarMs = 8.6e15;
  static thread_local std::array<ZoneDay, 1024> days;
  if (!(std::abs(instant) <= kCalendarMs)) return 0;
  const double index = FloorDivide(instant, kDayMs);
  const size_t place = static_cast<int64_t>(index) + (reinterpret_cast<uintptr_t>(rules_) / 8);
  ZoneDay& day = days[place % days.size()];
  if (day.rules != rules_ || day.start != index * kDayMs)
    day = ZoneDay::Find(*rules_, index * kDayMs);
  return instant < day.change ? day.before : day.after;
}

double TimeZone::ToInstant(double local) const {
  const double later = OffsetAt(local + kDayMs);
  return local - (OffsetAt(local - later) == later ? later : OffsetAt(local - kDayMs));
}

double TimeZone::ToFirstInstant(double local) const {
  const double earlier = OffsetAt(local - kDayMs);
  return OffsetAt(local - earlier) == earlier ? local - earlier : ToInstant(local);
}

double TimeZone::AddDays(double instant, double days) const {
  const double moved = instant + (days * kDayMs);
  const double offset = OffsetAt(moved);
  const double adjusted = moved + (OffsetAt(instant) - offset);
  return OffsetAt(adjusted) == offset ? adjusted : std::max(moved, adjusted);
}

TimeZone TimeZone::Load(WireReader& in) {
  const std::string_view name = in.GetText();
  const absl::StatusOr<TimeZone> zone = name.empty() ? TimeZone() : Find(name);
  in.Require(zone.ok());
  return zone.value_or(TimeZone());
}

}  // namespace millrace
