#pragma once

#include <algorithm>
#include <atomic>
#include <memory>

#include "native/server/server_context.h"

namespace millrace {

// A view, which the engine keeps for as long as this lasts. Any thread may use it.
class ServedView {
 public:
  // For a client. It starts from the rows kept, and is not saved.
  static Task<std::shared_ptr<ServedView>> Open(ServerContext& context, ViewSpec spec);

  // With a `failure` it has no id, and that is what each reading gives. Of one of the
  // configuration's, `spec` needs only the name.
  ServedView(ServerContext& context, ViewSpec spec, runtime::Id id, absl::Status failure = {});
  ServedView(const ServedView&) = delete;
  ~ServedView();

  // Only on the front loop. It must be held until the result has been written and freed.
  Task<Turns::Turn> TurnToRead() const;

  Task<Result> Read(ReadSpec read);

  // That in its steps, for a cluster.
  Task<runtime::SharingPtr> Gather(ReadSpec read, double now) const;
  Task<runtime::Answer> Read(ReadSpec read, double now, runtime::SharingPtr sharing) const;

  // Rises whenever the rows may differ from those of a reading so far.
  uint64_t Revision();

 private:
  void GoStaleBy(double ms) { stale_at_ms_ = std::min<double>(stale_at_ms_, ms); }

  ServerContext& context_;
  const ViewSpec spec_;
  const runtime::Id id_;
  const absl::Status failure_;
  std::atomic<uint64_t> revision_ = 0;
  std::atomic<double> stale_at_ms_ = kInfinity;  // When the clock alone may change them.
};

}  // namespace millrace
