#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "native/cluster/nats_link.h"

namespace millrace {

// A bucket of JetStream's object store. A name is of letters, digits and hyphens, and is used once.
class ObjectStore {
 public:
  // `link` must outlive this.
  ObjectStore(const NatsLink& link, std::string bucket) : link_(link), bucket_(std::move(bucket)) {}

  Task<> MakeIfMissing(std::optional<uint64_t> replicas) const;

  Task<> Put(std::string name, std::filesystem::path file) const;

  // Throws unless it is whole.
  Task<> Get(std::string name, std::filesystem::path file) const;

  Task<> Remove(std::string name) const;

  // With those that were never finished.
  Task<std::vector<std::string>> List() const;

 private:
  std::string stream() const { return "OBJ_" + bucket_; }
  std::string ChunksOf(std::string_view name) const {
    return absl::StrCat("$O.", bucket_, ".C.", name);
  }
  std::string InfoOf(std::string_view name) const;

  const NatsLink& link_;
  std::string bucket_;
};

}  // namespace millrace
