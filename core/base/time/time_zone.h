#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/wire.h"

namespace millrace {

// Converts between instants and what a zone's clocks read. Both are milliseconds since 1970, the
// second as if those clocks were in UTC. A missing time stays missing.
//
// Any number of threads may use one.
class TimeZone {
 public:
  // One zone in the host's database.
  class Rules {
   public:
    virtual ~Rules() = default;
    virtual double OffsetAt(double instant) const = 0;
  };

  // Gives null for a name that it does not know, and otherwise rules that are never freed.
  using Loader = const Rules* (*)(const std::string& name);

  // A host calls this once, before it starts any thread.
  static void SetLoader(Loader loader);

  // Returns BadOption unless `name` is an IANA name.
  static absl::StatusOr<TimeZone> Find(std::string_view name);

  // UTC.
  TimeZone() = default;

  bool is_utc() const { return rules_ == nullptr; }
  std::string_view name() const { return is_utc() ? "UTC" : std::string_view(name_); }

  // How far its clocks are ahead of UTC.
  double OffsetAt(double instant) const { return is_utc() ? 0 : CachedOffsetAt(instant); }

  double ToLocal(double instant) const { return instant + OffsetAt(instant); }

  // A reading that the clocks skip moves forward with them. Of one that they show twice, the first
  // of these gives the later instant, and the second the earlier.
  double ToInstant(double local) const;
  double ToFirstInstant(double local) const;

  // The same reading so many days later, by way of 24-hour days where that leaves a choice.
  double AddDays(double instant, double days) const;

  void Save(WireWriter& out) const { out.PutText(name_); }
  static TimeZone Load(WireReader& in);

  friend bool operator==(const TimeZone& a, const TimeZone& b) { return a.rules_ == b.rules_; }

 private:
  double CachedOffsetAt(double instant) const;

  const Rules* rules_ = nullptr;
  std::string name_;
};

}  // namespace millrace
