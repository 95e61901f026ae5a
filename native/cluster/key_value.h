#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "native/cluster/nats_link.h"

namespace millrace {

// A bucket of JetStream's key-value store, whose values are JSON.
class KeyValue {
 public:
  // A key that is missing has the revision 0. Revisions rise across all keys.
  struct Entry {
    uint64_t revision = 0;
    Json value;
  };

  // `link` must outlive this.
  KeyValue(const NatsLink& link, std::string bucket) : link_(link), bucket_(std::move(bucket)) {}

  Task<> MakeIfMissing(std::optional<uint64_t> replicas) const;

  // Just after an election, it may be out of date.
  Task<Entry> Get(std::string key) const;

  // Gives the new revision, or nothing if the key was not at `revision`. If it throws, the value
  // may have been set all the same.
  Task<std::optional<uint64_t>> CompareAndSet(std::string key, uint64_t revision, Json value) const;

 private:
  std::string SubjectOf(std::string_view key) const {
    return absl::StrCat("$KV.", bucket_, ".", key);
  }

  const NatsLink& link_;
  std::string bucket_;
};

}  // namespace millrace
