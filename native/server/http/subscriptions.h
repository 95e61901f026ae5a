// The requests that go on sending, each under the policy of its kind of push. They end when they
// are cancelled, by throwing, or where there is a last item.

#pragma once

#include "native/server/http/call.h"
#include "native/server/services.h"

namespace millrace {

// A snapshot, and then frames. A pull gets another snapshot.
Task<> WatchWindow(Services& services, CallPtr call);

// An item at once, and then whenever its rows may have changed. It is the client that reads them.
Task<> FollowView(std::shared_ptr<ServedView> view, CallPtr call);

// The value now, and then the latest, at most once in the publisher's interval.
Task<> FollowStatus(Services& services, StatusPublisher& publisher, CallPtr call);

// What is kept after the request's `after`, and then each event up to the terminal one.
Task<> FollowProgress(Services& services, CallPtr call);

// Only what happens from now on, until the command's end.
Task<> FollowSourceProgress(Services& services, CallPtr call);

// Where it starts, and then some events for each pull.
Task<> ReadEvents(Services& services, CallPtr call);

// Throws if a reader of another name holds the cursor.
void CheckCursorIsFree(const ServedTopic& topic, const Call& call);

}  // namespace millrace
