#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/time/time.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_zone.h"
#include "native/libraries/libraries.h"

namespace millrace {
namespace {

class SystemZone final : public TimeZone::Rules {
 public:
  explicit SystemZone(absl::TimeZone zone) : zone_(zone) {}

  double OffsetAt(double instant) const override {
    return kSecondMs * zone_.At(absl::FromUnixMillis(std::llround(instant))).offset;
  }

 private:
  absl::TimeZone zone_;
};

// Abseil remembers even the names that it fails to load, and clients choose these. So each is
// first looked for in the database.
bool IsInDatabase(const std::string& name) {
  const char* folder = std::getenv("TZDIR");
  std::error_code absent;
  return std::filesystem::is_regular_file(
      std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name, absent);
}

const TimeZone::Rules* LoadZone(const std::string& name) {
  static std::mutex mutex;
  static absl::NoDestructor<std::map<std::string, SystemZone>> zones;
  const std::scoped_lock lock(mutex);
  if (const auto known = zones->find(name); known != zones->end()) return &known->second;
  absl::TimeZone zone;
  if (!IsInDatabase(name) || !absl::LoadTimeZone(name, &zone)) return nullptr;
  return &zones->try_emplace(name, zone).first->second;
}

}  // namespace

void LoadZonesFromSystem() { TimeZone::SetLoader(LoadZone); }

}  // namespace millrace
