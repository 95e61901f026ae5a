#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "native/base/loop.h"
#include "native/cluster/lease.h"
#include "native/cluster/object_store.h"

namespace millrace {

// The checkpoints of one lease's part. Each is a file under zstd, in an object named
// PART-TENURE-NUMBER, and counts once the lease names it.
class Checkpoints {
 public:
  // All must outlive this. Files are compressed on `disk`.
  Checkpoints(const ObjectStore& store, Lease& lease, Loop& disk)
      : store_(store), lease_(lease), disk_(disk) {}

  // Makes `file` of the latest, if there is one.
  Task<> Load(std::filesystem::path file);

  // Also removes the earlier ones.
  Task<> Publish(std::filesystem::path file);

 private:
  Task<> RemoveEarlier();

  const ObjectStore& store_;
  Lease& lease_;
  Loop& disk_;
  uint64_t last_number_ = 0;
  bool has_listed_ = false;
  std::vector<std::string> unremoved_;
};

}  // namespace millrace
