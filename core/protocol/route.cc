#include "core/protocol/route.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/protocol/target.h"

namespace millrace {
namespace {

constexpr int kMaxRedirects = 10;

const std::string& Variable(const Json& environment, std::string_view name) {
  const std::string& lower = environment[absl::AsciiStrToLower(name)].text();
  return lower.empty() ? environment[name].text() : lower;
}

// An entry of NO_PROXY is "*", or a host or a domain, with or without a port.
bool Exempts(std::string_view entry, std::string_view host, std::string_view port) {
  if (entry == "*" || entry == host) return true;
  absl::ConsumeSuffix(&entry, absl::StrCat(":", port));
  entry =
      absl::StripSuffix(entry.substr(std::min(entry.find_first_not_of("*.["), entry.size())), "]");
  return absl::EndsWithIgnoreCase(absl::StrCat(".", host), absl::StrCat(".", entry));
}

// A WebSocket's handshake is a request of HTTP, and may be redirected by either scheme.
std::string AsHttpOrigin(std::string_view origin) {
  const bool is_websocket = absl::ConsumePrefix(&origin, "ws");
  return absl::StrCat(is_websocket ? "http" : "", origin);
}

}  // namespace

absl::StatusOr<std::string> ProxyFor(std::string_view host, std::string_view port,
                                     const Json& environment) {
  const std::string& proxy = Variable(environment, "HTTPS_PROXY");
  if (proxy.empty()) return "";
  for (const std::string_view entry : absl::StrSplit(Variable(environment, "NO_PROXY"),
                                                     absl::ByAnyChar(", "), absl::SkipEmpty())) {
    if (Exempts(entry, host, port)) return "";
  }
  if (!absl::StrContains(proxy, "://")) return absl::StrCat("http://", proxy);
  if (absl::StartsWithIgnoreCase(proxy, "http://")) return proxy;
  return Unsupported("HTTPS_PROXY must be http://HOST:PORT; NO_PROXY lists hosts that need none");
}

bool IsRedirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

absl::StatusOr<Json> Redirected(const Json& target, std::string_view from, std::string_view to,
                                int count) {
  const auto refusal = [](std::string_view message) { return WithCode("CONNECT_FAILED", message); };
  if (count > kMaxRedirects) return refusal("it redirects more than 10 times");
  const std::string earlier = AsHttpOrigin(from);
  const std::string later = AsHttpOrigin(to);
  if (!later.starts_with("https:") && !(later.starts_with("http:") && earlier.starts_with("http:")))
    return refusal("it redirects to an address that is not https");

  // The user's headers and token are for the origin that was named.
  Json protocols = Json::Array();
  for (const Json& protocol : target["protocols"].items()) {
    if (later == earlier || !protocol.text().starts_with(kTokenProtocolPrefix))
      protocols.Push(protocol);
  }
  return Json::Object({{"headers", later == earlier ? target["headers"] : Json::Object()},
                       {"protocols", std::move(protocols)}});
}

}  // namespace millrace
