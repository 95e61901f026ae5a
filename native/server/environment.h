#pragma once

#include <map>
#include <string>

#include "core/base/json.h"

namespace millrace {

// Puts the environment's values into a configuration, and keeps them out of its errors.
class Environment {
 public:
  // Replaces each ${NAME} in its strings, and each $${ with ${. Before the @ of an address, a value
  // is percent-encoded, so that any password can stand there.
  absl::StatusOr<Json> Expand(const Json& json);

  // With ${NAME} in place of any such value.
  absl::Status Conceal(const absl::Status& error) const;

 private:
  absl::StatusOr<std::string> ExpandText(std::string_view text);

  std::map<std::string, std::string> references_;  // By the values that they have given.
};

}  // namespace millrace
