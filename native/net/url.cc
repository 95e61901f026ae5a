#include "native/net/url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

namespace millrace {
namespace {

// Encodes what a request line cannot hold.
std::string AsRequestTarget(std::string_view text) {
  std::string target = text.starts_with('/') ? "" : "/";
  for (const char c : text.substr(0, text.find('#'))) {
    if (absl::ascii_isgraph(c)) {
      target += c;
    } else {
      absl::StrAppendFormat(&target, "%%%02X", static_cast<uint8_t>(c));
    }
  }
  return target;
}

}  // namespace

absl::StatusOr<Url> Url::Parse(std::string_view text) {
  const auto malformed = [] { return BadOption("an address must be SCHEME://HOST[:PORT][/PATH]"); };
  const size_t separator = text.find("://");
  if (separator == std::string_view::npos) return malformed();
  Url url{{.scheme = absl::AsciiStrToLower(text.substr(0, separator))}};
  text.remove_prefix(separator + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  url.target = AsRequestTarget(text.substr(authority.size()));
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.credentials = PercentDecode(authority.substr(0, at));
    authority.remove_prefix(at + 1);
  }
  if (!std::ranges::all_of(authority, absl::ascii_isgraph)) return malformed();
  url.authority = absl::AsciiStrToLower(authority);

  const bool has_port = absl::StrContains(authority, ':') && !authority.ends_with(']');
  const std::string_view usual_port = url.secure() ? ":443" : ":80";
  const absl::StatusOr<Endpoint> endpoint = Endpoint::Parse(
      absl::StrCat(url.endpoint.scheme, "://", url.authority, has_port ? "" : usual_port));
  if (!endpoint.ok()) return malformed();
  url.endpoint = *endpoint;
  return url;
}

absl::StatusOr<Url> Url::Follow(std::string_view location) const {
  if (location.starts_with("//")) return Parse(absl::StrCat(endpoint.scheme, ":", location));
  if (location.find("://") < location.find_first_of("/?")) return Parse(location);
  std::string_view base = location.starts_with('/') ? "" : path();
  if (!location.starts_with('?')) base = base.substr(0, base.rfind('/') + 1);
  Url next = *this;
  next.target = AsRequestTarget(absl::StrCat(base, location));
  return next;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    std::string byte;
    const bool escape =
        text.size() >= 3 && text[0] == '%' && absl::HexStringToBytes(text.substr(1, 2), &byte);
    decoded += escape ? byte[0] : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return decoded;
}

}  // namespace millrace
