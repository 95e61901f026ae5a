#include "native/net/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/grammar/alnum_chars.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/grammar/vchars.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "native/net/typed_url.h"

namespace millrace {
namespace {

namespace urls = boost::urls;

absl::Status MalformedUrl() { return BadOption("an address must be SCHEME://HOST[:PORT][/PATH]"); }

// The same text with only valid escapes, as Boost.URL needs it.
std::string EscapeStrayPercents(std::string_view text) {
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    escaped += text.front();
    if (text.front() == '%' && !urls::make_pct_string_view(text.substr(0, 3))) escaped += "25";
  }
  return escaped;
}

// Escapes only what is not visible ASCII. Boost.URL would escape each '%', so it is shown none.
std::string ForRequestLine(std::string_view text) {
  const auto append = [](std::string* out, std::string_view part) {
    *out += urls::encode(part, urls::grammar::lut_chars(urls::grammar::vchars) - '%');
  };
  return absl::StrJoin(absl::StrSplit(text, '%'), "%", append);
}

absl::StatusOr<Url> FromTyped(const urls::url& typed) {
  if (!typed.has_scheme() || typed.encoded_host_address().empty()) return MalformedUrl();
  Url url{{absl::AsciiStrToLower(typed.scheme()),
           absl::AsciiStrToLower(Unescaped(typed.encoded_host_address()))}};
  const std::optional<uint16_t> port = PortOf(typed);
  if (typed.has_port() && !port) return MalformedUrl();
  url.endpoint.port = absl::StrCat(port.value_or(url.secure() ? 443 : 80));
  url.authority = absl::AsciiStrToLower(Unescaped(typed.encoded_host_and_port()));
  url.target = absl::StrCat(typed.is_path_absolute() ? "" : "/",
                            ForRequestLine(Unescaped(typed.encoded_target())));
  url.credentials = Unescaped(EscapeStrayPercents(Unescaped(typed.encoded_userinfo())));
  return url;
}

}  // namespace

std::string PercentEncoded(std::string_view text) {
  return urls::encode(text, urls::grammar::alnum_chars);
}

absl::StatusOr<Url> Url::Parse(std::string_view text) {
  const std::optional<urls::url> typed = ParseTyped(text);
  return typed ? FromTyped(*typed) : MalformedUrl();
}

absl::StatusOr<Url> Url::Follow(std::string_view location) const {
  std::optional<urls::url> base =
      ParseTyped(absl::StrCat(endpoint.scheme, "://", authority, target));
  const std::optional<urls::url> reference = ParseTyped(location);
  if (!base || !reference || !base->resolve(*reference)) return MalformedUrl();
  MR_ASSIGN_OR_RETURN(Url next, FromTyped(*base));
  if (!reference->has_authority()) next.credentials = credentials;
  return next;
}

RequestTarget RequestTarget::Parse(std::string_view text) {
  const std::string escaped = EscapeStrayPercents(absl::StripPrefix(text, "/"));
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(escaped, absl::MaxSplits('?', 1));
  // These setters escape what the RFC forbids. The host lets a path start with "//".
  urls::url url("//host");
  url.set_encoded_path("/" + parts.first).set_encoded_query(parts.second);

  RequestTarget target;
  for (std::string segment : url.segments()) target.segments.push_back(std::move(segment));
  if (target.segments.empty()) target.segments.emplace_back();
  for (const urls::param& parameter : url.params(urls::encoding_opts(/*space_as_plus=*/true))) {
    if (parameter.has_value || !parameter.key.empty())
      target.parameters.emplace_back(parameter.key, parameter.value);
  }
  return target;
}

}  // namespace millrace
