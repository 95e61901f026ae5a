// Boost.URL reads only what RFC 3986 allows, and people type more than that. This header keeps it
// out of all but the files that parse.

#pragma once

#include <boost/url/url.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// Parses an address or a relative reference, without its fragment. Whatever the RFC forbids is
// escaped first, and so is every '%': decoding a part of the result gives that part as typed.
std::optional<boost::urls::url> ParseTyped(std::string_view text);

// Decodes an encoded part of a URL. The part's own decode() goes by a size that Boost 1.91 gets
// wrong for a host with a port or a zone.
std::string Unescaped(std::string_view part);

// Nothing if it has none, or one that is out of range.
std::optional<uint16_t> PortOf(const boost::urls::url& url);

}  // namespace millrace
