#include "native/server/http/access.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/protocol/target.h"
#include "native/net/endpoint.h"
#include "native/net/token.h"
#include "native/net/url.h"

namespace millrace {
namespace {

bool IsOwnHost(const std::string& host, const HttpExchange& exchange, const Config& config) {
  const std::string local = exchange.local_address();
  return IsLoopback(host) || host == absl::StripPrefix(local, "::ffff:") ||
         absl::EqualsIgnoreCase(host, config.listen.host) ||
         std::ranges::count(config.hosts, host) > 0;
}

std::string GivenToken(const HttpExchange& exchange) {
  constexpr std::string_view kBearer = "Bearer ";
  const std::string authorization = exchange.header("Authorization").value_or("");
  if (absl::StartsWithIgnoreCase(authorization, kBearer))
    return std::string(absl::StripAsciiWhitespace(authorization.substr(kBearer.size())));
  std::string token;
  const bool readable = absl::WebSafeBase64Unescape(
      absl::StripPrefix(TokenProtocol(exchange), kTokenProtocolPrefix), &token);
  return readable ? token : "";
}

}  // namespace

absl::Status CheckHostAndOrigin(const HttpExchange& exchange, const Config& config) {
  const std::string host = absl::AsciiStrToLower(exchange.header("Host").value_or(""));
  const absl::StatusOr<Url> url = Url::Parse("http://" + host);
  if (!url.ok() || url->authority != host || !IsOwnHost(url->endpoint.host, exchange, config))
    return WithCode("FORBIDDEN", "this Host is not the server's; to allow it, add it to 'hosts'");

  const std::optional<std::string> origin = exchange.header("Origin");
  // Behind a proxy that adds TLS, its own origin is https.
  if (!origin || origin == "http://" + host || origin == "https://" + host ||
      std::ranges::count(config.origins, *origin) > 0) {
    return absl::OkStatus();
  }
  return WithCode("FORBIDDEN", "this Origin is not the server's; to allow it, add it to 'origins'");
}

Access AccessOf(const HttpExchange& exchange, const Config& config) {
  if (config.is_read_only) return Access::kInspect;
  const std::string given = GivenToken(exchange);
  if (!config.token || IsToken(given, config.token)) return Access::kWrite;
  return IsToken(given, config.read_token) ? Access::kRead : Access::kNone;
}

std::string TokenProtocol(const HttpExchange& exchange) {
  for (const std::string_view offered : absl::StrSplit(
           exchange.header("Sec-WebSocket-Protocol").value_or(""), absl::ByAnyChar(", \t"))) {
    if (offered.starts_with(kTokenProtocolPrefix)) return std::string(offered);
  }
  return "";
}

absl::Status CheckMayWrite(Access access) {
  if (access == Access::kWrite) return absl::OkStatus();
  return WithCode("FORBIDDEN", access == Access::kRead ? "this token allows reading only"
                                                       : "this server is for reading only");
}

}  // namespace millrace
