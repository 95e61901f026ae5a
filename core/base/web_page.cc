#include "core/base/web_page.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Empty unless it is SCHEME://AUTHORITY.
std::string_view AuthorityOf(std::string_view origin) {
  const size_t separator = origin.find("://");
  if (separator == 0 || separator == std::string_view::npos) return "";
  const std::string_view authority = origin.substr(separator + 3);
  return authority.find_first_of("/?#@* ") == std::string_view::npos ? authority : "";
}

// A browser writes an address in one way only, and takes no name that ends in a number.
bool IsLoopbackAuthority(std::string_view authority) {
  if (authority.starts_with("[::1]")) return true;
  const std::string_view host = authority.substr(0, authority.find(':'));
  return host == "localhost" || host.ends_with(".localhost") ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadOrigins(std::span<const std::string> given) {
  std::vector<std::string> origins;
  for (const std::string& each : given) {
    const std::string origin = absl::AsciiStrToLower(absl::StripSuffix(each, "/"));
    if (AuthorityOf(origin).empty()) {
      return BadOption("each of 'origins' must be like 'https://example.com:8443', not ",
                       Quoted(each));
    }
    origins.emplace_back(absl::StripSuffix(origin, origin.starts_with("https:") ? ":443" : ":80"));
  }
  return origins;
}

bool MayReadFeed(std::string_view origin, std::span<const std::string> allowed) {
  return IsLoopbackAuthority(AuthorityOf(origin)) || std::ranges::count(allowed, origin) > 0;
}

Greeting DetectHttpRequest(std::string_view bytes) {
  constexpr std::string_view kStarts[] = {"GET /",   "HEAD /",   "POST /",   "PUT /",
                                          "PATCH /", "DELETE /", "OPTIONS /"};
  const auto agrees = [&](std::string_view start) {
    return bytes.starts_with(start) || start.starts_with(bytes);
  };
  if (std::ranges::none_of(kStarts, agrees)) return Greeting::kOther;
  // A page chooses its address, and so how long the line is.
  const size_t end = bytes.find('\n');
  if (end == std::string_view::npos)
    return bytes.size() > kMaxHeaderBytes ? Greeting::kHttp : Greeting::kUndecided;
  const std::string_view line = bytes.substr(0, end);
  return line.ends_with(" HTTP/1.1\r") || line.ends_with(" HTTP/1.0\r") ? Greeting::kHttp
                                                                        : Greeting::kOther;
}

}  // namespace millrace
