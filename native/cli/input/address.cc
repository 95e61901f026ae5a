#include "native/cli/input/address.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/net/feed.h"
#include "native/net/url.h"

namespace millrace {
namespace {

absl::StatusOr<Json> ReadHeaders(const std::vector<std::string>& arguments) {
  Json headers = Json::Object();
  for (const std::string& argument : arguments) {
    const size_t colon = argument.find(':');
    const std::string name = absl::AsciiStrToLower(argument.substr(0, colon));
    const auto is_of_name = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
    // The argument is not shown, since it may be a secret.
    if (colon == std::string::npos || name.empty() || !std::ranges::all_of(name, is_of_name) ||
        std::ranges::any_of(argument, absl::ascii_iscntrl)) {
      return BadOption("each -H must be 'NAME: VALUE', on one line");
    }
    headers.Set(name, absl::StripAsciiWhitespace(std::string_view(argument).substr(colon + 1)));
  }
  return headers;
}

// Such an address ends in /streams/NAME/windows/NAME. Its token is that of -H, or else the
// environment's.
std::optional<Address::ServerWindow> FindServerWindow(const Url& url, Json& headers) {
  const std::vector<std::string_view> steps = absl::StrSplit(url.path(), '/');
  if (steps.size() < 5 || steps.end()[-4] != "streams" || steps.end()[-2] != "windows")
    return std::nullopt;
  for (const char* variable : {"MILLRACE_READ_TOKEN", "MILLRACE_TOKEN"}) {
    const char* token = std::getenv(variable);
    if (token != nullptr && *token != '\0' && headers["authorization"].is_null())
      headers.Set("authorization", absl::StrCat("Bearer ", token));
  }
  const std::string_view base = url.path().substr(0, steps.end()[-4].data() - url.path().data());
  Address::ServerWindow window{absl::StrCat(url.endpoint.scheme, "://", url.authority, base),
                               PercentDecode(steps.end()[-3]), PercentDecode(steps.back())};
  if (const std::string& given = headers["authorization"].text();
      absl::StartsWithIgnoreCase(given, "Bearer "))
    window.token = given.substr(given.find(' ') + 1);
  return window;
}

absl::StatusOr<Address> ParseWebAddress(const std::string& text, const QueryOptions& options) {
  MR_ASSIGN_OR_RETURN(const Url url, Url::Parse(text));
  MR_ASSIGN_OR_RETURN(Json headers, ReadHeaders(options.headers));
  const bool is_http = url.endpoint.scheme.starts_with("http");
  Address address{is_http ? Address::Kind::kHttp : Address::Kind::kWebSocket, text, url.Shown()};
  Json given = Json::Object({{"url", text}});
  if (is_http) {
    address.window = FindServerWindow(url, headers);
  } else {
    given.Add("send", Json::Array(options.send));
  }
  MR_ASSIGN_OR_RETURN(address.target, CheckFeedTarget(given, /*binary=*/false));
  address.target.Set("headers", std::move(headers));
  return address;
}

absl::StatusOr<Address> ParseSocketAddress(const std::string& text, const QueryOptions& options) {
  MR_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(text));
  Address address{Address::Kind::kListen, text, text, Json(), endpoint};
  if (endpoint.scheme == "listen") return address;
  address.kind = Address::Kind::kTcp;
  // Over TCP only a line feed says where a message ends, and a shell makes one hard to type.
  std::vector<std::string> lines = options.send;
  for (std::string& line : lines) line += line.ends_with('\n') ? "" : "\n";
  MR_ASSIGN_OR_RETURN(address.target,
                      CheckFeedTarget(Json::Object({{"host", endpoint.host},
                                                    {"port", std::stoi(endpoint.port)},
                                                    {"send", Json::Array(lines)}}),
                                      /*binary=*/false));
  return address;
}

absl::StatusOr<Address> ParseAddress(const std::string& text, const QueryOptions& options) {
  const size_t separator = text.find("://");
  if (separator == std::string::npos) {
    if (text == "-") return Address{.text = text, .name = "standard input"};
    std::error_code unknown;
    if (!std::filesystem::exists(text, unknown) && Endpoint::Parse("tcp://" + text).ok())
      return BadOption(Quoted(text), " is not a file; for a feed, write tcp://", text, " or ws://",
                       text);
    const bool follows = options.follow && !std::filesystem::is_fifo(text, unknown);
    return Address{follows ? Address::Kind::kFollowedFile : Address::Kind::kFile, text, text};
  }
  const std::string scheme = absl::AsciiStrToLower(text.substr(0, separator));
  if (scheme == "tcp" || scheme == "listen")
    return ParseSocketAddress(scheme + text.substr(separator), options);
  if (scheme == "ws" || scheme == "wss" || scheme == "http" || scheme == "https")
    return ParseWebAddress(text, options);
  return BadOption(
      "a source cannot start with ", Quoted(scheme + "://"),
      "; use a file, tcp://, listen://, ws://, wss://, http:// or https://, or pipe it "
      "to standard input");
}

}  // namespace

absl::StatusOr<std::vector<Address>> Address::ParseAll(const QueryOptions& options) {
  std::vector<Address> addresses;
  for (const std::string& text :
       options.sources.empty() ? std::vector<std::string>{"-"} : options.sources) {
    MR_ASSIGN_OR_RETURN(addresses.emplace_back(), ParseAddress(text, options));
  }
  const auto has = [&](Kind kind) {
    return std::ranges::count(addresses, kind, &Address::kind) > 0;
  };
  if (!options.send.empty() && !has(Kind::kWebSocket) && !has(Kind::kTcp))
    return BadOption("--send is for a ws://, wss:// or tcp:// source");
  if (!options.headers.empty() && !has(Kind::kWebSocket) && !has(Kind::kHttp))
    return BadOption("-H is for an http://, https://, ws:// or wss:// source");
  return addresses;
}

absl::Status Address::About(const absl::Status& status) const { return Within(name, status); }

}  // namespace millrace
