#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/json.h"
#include "native/net/broker_address.h"

namespace millrace {

// A configuration's `cluster`.
struct ClusterSettings {
  static absl::StatusOr<ClusterSettings> Parse(const Json& json);

  // A server is heard from this often, and is taken to be gone after kSilentTicks.
  double tick_ms() const { return lease_ms / 8; }
  static constexpr double kSilentTicks = 3;

  // The name of its bucket of leases, and of that of checkpoints.
  std::string bucket() const { return "millrace_" + name; }
  std::string Subject(std::string_view rest) const {
    return absl::StrCat("millrace.", name, ".", rest);
  }

  BrokerAddress address;
  std::string name;
  double lease_ms = 8000;
  double checkpoint_ms = 5000;
  std::optional<uint64_t> replicas;
};

}  // namespace millrace
