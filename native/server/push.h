#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace millrace {

// The part of a message that is the same for all who get it, and is made only once.
using Push = std::shared_ptr<const std::string>;

// All that follows the id: "key":json}
inline Push MakePush(std::string_view key, std::string_view json) {
  return std::make_shared<const std::string>(absl::StrCat("\"", key, "\":", json, "}"));
}

}  // namespace millrace
