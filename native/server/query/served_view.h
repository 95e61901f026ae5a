#pragma once

#include <atomic>
#include <memory>

#include "native/server/server_context.h"

namespace millrace {

// A view, which the engine keeps for as long as this lasts. Any thread may use it.
class ServedView {
 public:
  // For a client. It starts from the rows kept, and is not saved.
  static Task<std::shared_ptr<ServedView>> Open(ServerContext& context, ViewSpec spec);

  // With a `failure` it has no id, and that is what each reading gives.
  ServedView(ServerContext& context, runtime::Id id, absl::Status failure = {});
  ServedView(const ServedView&) = delete;
  ~ServedView();

  // Only on the front loop. It must be held until the result has been written and freed.
  Task<Turns::Turn> TurnToRead() const;

  Task<Result> Read(ReadSpec read);

  // Rises whenever the rows may differ from those of a reading so far.
  uint64_t Revision();

 private:
  ServerContext& context_;
  const runtime::Id id_;
  const absl::Status failure_;
  std::atomic<uint64_t> revision_ = 0;
  std::atomic<double> stale_at_ms_ = kInfinity;  // When the clock alone may change them.
};

}  // namespace millrace
