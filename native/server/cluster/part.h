#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "native/cluster/checkpoints.h"
#include "native/server/services.h"

namespace millrace {

// What a cluster's server runs under one lease: a whole server without its HTTP, whose journal is
// local and can be thrown away. A checkpoint is a copy of that journal, and so has its state, its
// sources' places and its sinks' cursors as of one commit. It belongs to the cluster's loop.
class Part {
 public:
  // All must outlive this. What blocks is done on `disk`.
  Part(Config config, Peers* peers, Lease& lease, const ObjectStore& store, Loop& disk);
  ~Part();

  // It starts again after any failure, and at the end leaves a checkpoint if it still may.
  Task<> Run(std::stop_token stop);

  // OK once it has read all that any earlier owner can have, so that no answer is less than one
  // before.
  absl::Status CheckIsReady() const;

  bool holds_lease() const { return lease_.is_valid(); }

  // Has its front loop run `use`. It throws if there is nothing to run it on.
  Task<std::string> Use(std::function<Task<std::string>(Services&)> use);

 private:
  Task<> Work(std::stop_token stop);
  Task<> KeepCheckpointing(std::stop_token stop);
  Task<> Checkpoint();
  Task<> Publish();
  Task<> Close();
  void Tell(const absl::Status& fault);

  const Config config_;
  Peers* const peers_;
  Lease& lease_;
  Checkpoints checkpoints_;
  Loop& disk_;

  std::unique_ptr<ServerContext> context_;
  std::unique_ptr<Services> services_;
  bool is_running_ = false;
  bool has_caught_up_ = false;
  uint64_t published_commits_ = 0;
  absl::Status fault_;
  size_t users_ = 0;
  AsyncEvent unused_;
};

}  // namespace millrace
