#pragma once

#include <cstdint>

#include "native/base/task.h"
#include "native/net/broker_address.h"

namespace millrace {

// A source whose subject has {part}.
struct PartedSubject {
  // Throws if its stream has a subject of that shape which is none of the parts', and so is not
  // read.
  Task<> CheckForStrays(std::stop_token stop) const;

  BrokerAddress address;
  uint32_t parts = 0;
};

}  // namespace millrace
