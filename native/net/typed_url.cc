#include "native/net/typed_url.h"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace millrace {
namespace {

// An IPv6 address may lack its brackets, and may have a zone after a bare '%'.
std::string EscapeHostAndPort(std::string_view text) {
  std::string escaped = absl::StrReplaceAll(text, {{"%", "%25"}});
  if (std::ranges::count(text, ':') < 2 || absl::StrContains(text, '[')) return escaped;
  return "[" + escaped.insert(escaped.rfind(':'), "]");
}

// Brackets are legal only around the host, and '@' is not legal in a password.
std::string EscapeTyped(std::string_view text) {
  using boost::urls::encode;
  constexpr auto kLegal = boost::urls::pchars + "/?";
  const size_t slashes = text.find("//");
  if (slashes == std::string_view::npos || slashes != text.find_first_of("/?") ||
      (slashes > 0 && text[slashes - 1] != ':'))
    return encode(text, kLegal);
  const size_t end = std::min(text.find_first_of("/?", slashes + 2), text.size());
  const size_t at = text.substr(0, end).rfind('@');
  const size_t host = at == std::string_view::npos ? slashes + 2 : at;
  return absl::StrCat(encode(text.substr(0, host), kLegal - '@'),
                      EscapeHostAndPort(text.substr(host, end - host)),
                      encode(text.substr(end), kLegal));
}

}  // namespace

std::optional<boost::urls::url> ParseTyped(std::string_view text) {
  const std::string escaped = EscapeTyped(text.substr(0, text.find('#')));
  const auto parsed = boost::urls::parse_uri_reference(escaped);
  if (!parsed) return std::nullopt;
  return boost::urls::url(*parsed);
}

std::string Unescaped(std::string_view part) { return boost::urls::pct_string_view(part).decode(); }

std::optional<uint16_t> PortOf(const boost::urls::url& url) {
  uint32_t port = 0;
  if (!absl::SimpleAtoi(url.port(), &port) || port > UINT16_MAX) return std::nullopt;
  return static_cast<uint16_t>(port);
}

}  // namespace millrace
