// Has Intl serve time zones, so that no database is downloaded.

#include <map>
#include <utility>

#include "absl/base/no_destructor.h"
#include "core/base/time/time_zone.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

class HostZone final : public TimeZone::Rules {
 public:
  explicit HostZone(val offset_at) : offset_at_(std::move(offset_at)) {}

  double OffsetAt(double instant) const override { return offset_at_(instant).as<double>(); }

 private:
  val offset_at_;
};

const TimeZone::Rules* LoadZone(const std::string& name) {
  static absl::NoDestructor<std::map<std::string, HostZone>> zones;
  if (const auto known = zones->find(name); known != zones->end()) return &known->second;
  val offset_at = Glue().call<val>("zone", name);
  if (offset_at.isNull()) return nullptr;
  return &zones->try_emplace(name, std::move(offset_at)).first->second;
}

}  // namespace

EMSCRIPTEN_BINDINGS(time_zones) { TimeZone::SetLoader(LoadZone); }

}  // namespace millrace::wasm
