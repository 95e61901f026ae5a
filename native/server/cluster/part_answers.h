#pragma once

#include "native/server/services.h"

namespace millrace {

// One part's share of an answer. It runs on that part's front loop.
Task<runtime::Share> ShareOf(Services& part, PartQuery query);

}  // namespace millrace
