#pragma once

#include "native/server/catalog.h"

namespace millrace {

// Starts a job for each webhook, which posts its alerts' events from the topic in order. It comes
// before any alert is checked, on the front loop.
Task<> StartAlertWebhooks(ServerContext& context, const ServedTopic& topic);

}  // namespace millrace
