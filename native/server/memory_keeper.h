#pragma once

#include "native/server/catalog.h"

namespace millrace {

// Looks for streams that are full, says so on standard error, and frees what can be: snapshots that
// crowd them, and what has outstayed its time. It runs on the front loop.
Task<> KeepMemory(Catalog& catalog, std::stop_token stop);

}  // namespace millrace
