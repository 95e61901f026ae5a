#pragma once

#include "native/sources/source.h"

namespace millrace {

// For NATS, Kafka or MQTT.
absl::StatusOr<SourcePtr> CreateBrokerSource(const SourceSpec& spec);

}  // namespace millrace
