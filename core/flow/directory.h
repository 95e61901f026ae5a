#pragma once

#include <list>
#include <map>
#include <string>

#include "core/base/status.h"
#include "core/flow/protocol.h"

namespace millrace::flow {

class MachineState;
class Provider;
class Scope;

// The sources that scopes offer to their host by name, and the scopes that want them.
class Directory {
 public:
  // Both last until `scope` closes, or the provider goes, and give the id of a new subject.
  absl::StatusOr<Id> Provide(MachineState& machine, Scope& scope, const std::string& name,
                             Provider& provider);
  Id Require(MachineState& machine, Scope& scope, const std::string& name);

 private:
  class Provision;
  class Requirement;

  struct Entry {
    Provision* provision = nullptr;
    std::list<Requirement*> requirements;
  };

  void ForgetIfUnused(const std::string& name);

  std::map<std::string, Entry> entries_;
};

}  // namespace millrace::flow
