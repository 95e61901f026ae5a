#pragma once

#include <cstdint>
#include <string>

#include "native/cluster/key_value.h"
#include "native/cluster/roster.h"

namespace millrace {

// Holds a cluster's servers to one configuration, which its bucket has under that key. It can
// change only while none of them runs. A disagreement is thrown as BadOption.
class Agreement {
 public:
  // What the servers must have alike.
  struct Terms {
    Json fingerprints = Json::Object();  // Of each piece, by the words that name it.
    Json parts = Json::Object();         // Of each stream. These can never change.
  };

  // The first three must outlive this.
  Agreement(const ClusterSettings& settings, const KeyValue& store, const Roster& roster,
            const Terms& terms);

  // Returns once the cluster's configuration is this one. The roster must be listening.
  Task<> Join();

  // For a server that may have been away while it changed.
  Task<> Check();

  const std::string& fingerprint() const { return fingerprint_; }

 private:
  void CheckParts(const Json& other) const;
  std::string FindDifference(const Json& other) const;

  const ClusterSettings& settings_;
  const KeyValue& store_;
  const Roster& roster_;
  const Json own_;
  const std::string fingerprint_;
  uint64_t revision_ = 0;
};

}  // namespace millrace
