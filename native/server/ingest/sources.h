#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "native/server/streams/stream.h"

namespace millrace {

// The configured sources of all streams. It belongs to the front loop, and they to input loops.
class Sources {
 public:
  explicit Sources(ServerContext& context);
  ~Sources();

  // Takes the ports that the stream's sources listen on, or throws.
  void Add(ServedStream& stream);

  // Returns once each source that has a position knows where it starts.
  Task<> Start();

  // Returns once what they have read is stored.
  Task<> Stop();

 private:
  class Running;

  ServerContext& context_;
  std::vector<ServedStream*> streams_;
  std::atomic<size_t> lookups_behind_ = 0;
  std::vector<std::unique_ptr<Running>> sources_;
};

}  // namespace millrace
