#include "native/base/endpoint.h"

#include <boost/asio/ip/address.hpp>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/text/text.h"

namespace millrace {

absl::StatusOr<Endpoint> Endpoint::Parse(std::string_view address) {
  constexpr std::string_view kSeparator = "://";
  const size_t separator = address.find(kSeparator);
  const bool has_scheme = separator != std::string_view::npos;
  const std::string_view scheme = has_scheme ? address.substr(0, separator) : "tcp";
  const std::string_view rest =
      has_scheme ? absl::StripSuffix(address.substr(separator + kSeparator.size()), "/") : "";
  const size_t colon = rest.rfind(':');
  uint32_t port = 0;
  if (colon == std::string_view::npos || colon == 0 ||
      !absl::SimpleAtoi(rest.substr(colon + 1), &port) || port > UINT16_MAX)
    return BadOption(Quoted(address), " must be ", scheme, "://HOST:PORT");
  const std::string_view host =
      absl::StripSuffix(absl::StripPrefix(rest.substr(0, colon), "["), "]");
  return Endpoint{std::string(scheme), std::string(host), absl::StrCat(port)};
}

std::string Endpoint::ToString() const {
  return absl::StrCat(
      scheme, "://", absl::StrContains(host, ':') ? absl::StrCat("[", host, "]") : host, ":", port);
}

bool IsLoopback(std::string_view host) {
  boost::system::error_code error;
  const boost::asio::ip::address address = boost::asio::ip::make_address(host, error);
  return error ? absl::EqualsIgnoreCase(host, "localhost") : address.is_loopback();
}

}  // namespace millrace
