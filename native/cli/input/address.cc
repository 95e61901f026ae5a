#include "native/cli/input/address.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "native/net/url.h"
#include "native/sources/glob_source.h"
#include "native/sources/registry.h"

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
  const std::vector<std::string> steps = RequestTarget::Parse(url.target).segments;
  const absl::StatusOr<Url> server = url.Follow("../../../");
  if (!url.endpoint.scheme.starts_with("http") || !server.ok() || steps.size() < 4 ||
      steps.end()[-4] != "streams" || steps.end()[-2] != "windows")
    return std::nullopt;
  for (const char* variable : {"MILLRACE_READ_TOKEN", "MILLRACE_TOKEN"}) {
    const char* token = std::getenv(variable);
    if (token != nullptr && *token != '\0' && headers["authorization"].is_null())
      headers.Set("authorization", absl::StrCat("Bearer ", token));
  }
  Address::ServerWindow window{server->Shown(), steps.end()[-3], steps.back()};
  if (const std::string& given = headers["authorization"].text();
      absl::StartsWithIgnoreCase(given, "Bearer "))
    window.token = given.substr(given.find(' ') + 1);
  return window;
}

absl::StatusOr<Address> ParseAddress(const std::string& text, SourceFlags flags) {
  Address address{.text = WithLowerScheme(text)};
  if (const absl::StatusOr<Url> url = Url::Parse(text); url.ok())
    address.window = FindServerWindow(*url, flags.headers);
  MR_ASSIGN_OR_RETURN(address.source, SourceFromAddress(text, std::move(flags)));
  address.name = address.source->traits().name;
  return address;
}

}  // namespace

absl::StatusOr<std::vector<Address>> Address::ParseAll(const QueryOptions& options) {
  SourceFlags flags{.follow = options.follow,
                    .send = options.send,
                    .open = options.open,
                    .events = options.events,
                    .from = options.from};
  MR_ASSIGN_OR_RETURN(flags.headers, ReadHeaders(options.headers));
  std::vector<Address> addresses;
  for (size_t argument = 0; argument < std::max<size_t>(options.sources.size(), 1); ++argument) {
    std::vector<std::string> texts = {options.sources.empty() ? "-" : options.sources[argument]};
    if (!options.follow && IsGlob(texts.front())) {
      MR_ASSIGN_OR_RETURN(texts, ExpandGlob(texts.front()));
    }
    for (const std::string& text : texts) {
      MR_ASSIGN_OR_RETURN(addresses.emplace_back(), ParseAddress(text, flags));
      addresses.back().argument = argument;
    }
  }
  MR_RETURN_IF_ERROR(CheckFlagsApply(options.sources, flags));
  return addresses;
}

bool Address::IsFile() const {
  std::error_code irregular;
  return source->traits().is_plain &&
         std::filesystem::is_regular_file(text == "-" ? "/dev/stdin" : text, irregular);
}

absl::Status Address::About(const absl::Status& status) const { return Within(name, status); }

bool HasManyInputs(const QueryOptions& options) {
  return options.sources.size() > 1 ||
         (!options.sources.empty() && IsGlob(options.sources.front()));
}

}  // namespace millrace
