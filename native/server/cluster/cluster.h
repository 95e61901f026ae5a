#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "native/base/descriptor.h"
#include "native/cluster/lease_keeper.h"
#include "native/cluster/object_store.h"
#include "native/server/cluster/part_directory.h"

namespace millrace {

// One server's membership of a cluster: it joins, runs its share of the parts, and leaves. It has
// a loop of its own, and any thread may use it.
class Cluster {
 public:
  explicit Cluster(Config config);

  // For the server that has the clients.
  Config FrontConfig() const;
  Peers& peers() { return directory_; }

  // Returns once it has joined, or has found the broker down and will go on trying. It throws if it
  // is refused. If that happens only later, `refused` is called, on any thread.
  Task<> Join(std::function<void()> refused);

  // Hands its parts over. It throws any such refusal.
  Task<> Leave();

  // Ends its threads.
  void Halt();

 private:
  std::filesystem::path TakeScratchFolder();
  Task<> Run();
  Task<> KeepInTouch(NatsConnection& connection);
  Task<> KeepAgreed();
  Task<> RunPart(Lease& lease, std::stop_token stop);
  void NoteTrouble(const absl::Status& trouble);
  Roster::Server Describe() const;

  const Config config_;
  const ClusterSettings& settings_;
  const std::string id_;
  Descriptor lock_;
  const std::filesystem::path scratch_;
  Loop loop_;
  Loop disk_;

  // Large answers and checkpoints have a connection of their own, so that they delay no lease.
  NatsLink control_;
  NatsLink bulk_;
  KeyValue leases_;
  ObjectStore checkpoints_;
  Roster roster_;
  Agreement agreement_;
  LeaseKeeper keeper_;
  PartDirectory directory_;

  std::function<void()> refused_;
  std::stop_source leaving_;
  TaskGroup running_;
  bool has_joined_ = false;
  std::optional<absl::Status> trouble_;  // The latest, once there has been any or it has joined.
  absl::Status refusal_;
  AsyncEvent changed_;
};

}  // namespace millrace
