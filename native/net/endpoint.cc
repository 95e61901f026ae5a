#include "native/net/endpoint.h"

#include <boost/asio/ip/address.hpp>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/text/text.h"
#include "native/net/typed_url.h"

namespace millrace {

absl::StatusOr<Endpoint> Endpoint::Parse(std::string_view address) {
  const std::optional<boost::urls::url> url = ParseTyped(absl::StripSuffix(address, "/"));
  const std::optional<uint16_t> port = url ? PortOf(*url) : std::nullopt;
  if (!port || !url->has_scheme() || url->has_userinfo() || url->encoded_host_address().empty() ||
      !url->encoded_target().empty()) {
    const size_t separator = address.find("://");
    return BadOption(Quoted(address), " must be ",
                     separator == std::string_view::npos ? "tcp" : address.substr(0, separator),
                     "://HOST:PORT");
  }
  return Endpoint{url->scheme(), Unescaped(url->encoded_host_address()), absl::StrCat(*port)};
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
