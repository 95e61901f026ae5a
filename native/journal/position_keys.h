// The keys under which a stream's sources, or its sinks, have their positions.

#pragma once

#include <string>
#include <vector>

#include "native/journal/journal.h"

namespace millrace {

struct KeyHolder {
  // Its address without what may change, such as a query or a broker's hosts. Several may share it.
  std::string identity;
  std::string address;  // Only a digest is stored.
};

// Each gets the key that its address last had. Failing that, it takes over that of one with its
// identity which has just gone, or of the only one, since an address may be put right. So to add,
// remove or move one of `holders` changes no other's key.
Task<std::vector<std::string>> AssignPositionKeys(Journal& journal, std::string reader,
                                                  std::vector<KeyHolder> holders);

}  // namespace millrace
