// Any page that a user visits can open connections to that user's machine. These tell when one has.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

// Checks the option `origins`, and gives each as a browser writes it.
absl::StatusOr<std::vector<std::string>> ReadOrigins(std::span<const std::string> given);

// For the Origin header of a request for a feed: whether it is a loopback page's, or `allowed`.
bool MayReadFeed(std::string_view origin, std::span<const std::string> allowed);

enum class Greeting : uint8_t { kUndecided, kHttp, kOther };

// Judges the first bytes of a plain TCP connection. It is undecided only while they could be the
// start of an HTTP request line.
Greeting DetectHttpRequest(std::string_view bytes);

}  // namespace millrace
