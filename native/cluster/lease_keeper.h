#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "native/cluster/lease.h"
#include "native/cluster/roster.h"

namespace millrace {

// Takes this server's share of a cluster's leases, renews them, and gives up any beyond that share.
class LeaseKeeper {
 public:
  struct Options {
    std::string server;               // Its id.
    std::vector<std::string> shared;  // The keys that are shared evenly.
    std::vector<std::string> extra;   // Those that go to whoever is first.

    // Works under a lease until it is stopped, which it is once that is lost or is to be given up.
    std::function<Task<>(Lease&, std::stop_token)> run;
  };

  // The first three must outlive this.
  LeaseKeeper(const ClusterSettings& settings, const KeyValue& store, Roster& roster,
              Options options);

  // Once it is stopped, it gives them all up.
  Task<> Run(std::stop_token stop);

  // As Roster::Server has them.
  Json Tenures() const;

 private:
  struct Holding {
    std::unique_ptr<Lease> lease;
    std::stop_source stop;
  };

  struct Sighting {
    uint64_t revision = 0;
    double since_ms = 0;
  };

  size_t Quota() const;
  Task<> Balance(TaskGroup& holders);
  Task<bool> TryToTake(std::string key, TaskGroup& holders);
  Task<> Hold(std::string key);
  Task<> KeepRenewing(Holding& holding, std::stop_token done);

  const ClusterSettings& settings_;
  const KeyValue& store_;
  Roster& roster_;
  const Options options_;
  std::map<std::string, Holding> holdings_;
  std::map<std::string, Sighting> sightings_;  // Of leases whose owners are silent.
};

}  // namespace millrace
