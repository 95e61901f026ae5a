#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/formats/common/output/fanout.h"
#include "native/net/endpoint.h"

namespace millrace {

// Serves rows to whoever connects, over tcp:// or ws://, each row to one of them.
// It has a thread of its own. One other thread may use it at a time.
class Emitter {
 public:
  // Pages may connect from loopback, and from `origins`, which are as ReadOrigins() gives them.
  static absl::StatusOr<std::unique_ptr<Emitter>> Listen(const Endpoint& endpoint,
                                                         std::vector<std::string> origins,
                                                         const Format& format,
                                                         const Schema& schema);

  // Drops the connections that are left.
  virtual ~Emitter() = default;

  // With the real port.
  virtual Endpoint endpoint() const = 0;

  // Waits until there are `count` receivers, and one of them could take a frame.
  virtual void AwaitReceivers(size_t count) = 0;

  // Waits until the first `count` of `rows` have been dealt.
  virtual absl::Status Write(RecordBatch rows, size_t count) = 0;

  // Sends what is pending and, if the feed is `whole`, the end marks. It gives up when no frame has
  // gone for kEmitterLingerMs.
  virtual Fanout::Counts Close(bool whole) = 0;
};

}  // namespace millrace
