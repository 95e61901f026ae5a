#include "native/sources/registry.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/text/text.h"
#include "native/sources/brokers/broker_source.h"
#include "native/sources/feed_source.h"
#include "native/sources/http_source.h"
#include "native/sources/listen_source.h"
#include "native/sources/path_source.h"

namespace millrace {
namespace {

struct SourceType {
  std::string_view scheme;  // With its "://".
  absl::StatusOr<SourcePtr> (*create)(const SourceSpec& spec);
  std::string_view key = "url";  // The member that names it in a configuration.
  bool takes_send = false;
  bool takes_headers = false;
  bool takes_events = false;
  bool takes_from = false;
};

constexpr SourceType kSourceTypes[] = {
    {"", CreatePathSource, "path"},
    {.scheme = "tcp://", .create = CreateTcpSource, .key = "port", .takes_send = true},
    {"listen://", CreateListenSource, "listen"},
    {.scheme = "ws://", .create = CreateWebSocketSource, .takes_send = true, .takes_headers = true},
    {.scheme = "wss://",
     .create = CreateWebSocketSource,
     .takes_send = true,
     .takes_headers = true},
    {.scheme = "http://", .create = CreateHttpSource, .takes_headers = true, .takes_events = true},
    {.scheme = "https://", .create = CreateHttpSource, .takes_headers = true, .takes_events = true},
    {.scheme = "nats://", .create = CreateBrokerSource, .takes_from = true},
    {.scheme = "kafka://", .create = CreateBrokerSource, .takes_from = true},
    {.scheme = "mqtt://", .create = CreateBrokerSource, .takes_from = true},
    {.scheme = "mqtts://", .create = CreateBrokerSource, .takes_from = true},
};

std::string SchemeOf(std::string_view address) {
  const size_t separator = address.find("://");
  if (separator == std::string_view::npos) return "";
  return absl::AsciiStrToLower(address.substr(0, separator + 3));
}

const SourceType* FindSourceType(std::string_view address) {
  const auto* const type = std::ranges::find(kSourceTypes, SchemeOf(address), &SourceType::scheme);
  return type != std::end(kSourceTypes) ? type : nullptr;
}

bool IsNamedByUrl(const SourceType& type) { return type.key == "url"; }

template <typename Wanted>
std::string ListSchemes(Wanted wanted) {
  std::vector<std::string> schemes;
  for (const SourceType& type : kSourceTypes) {
    if (!type.scheme.empty() && std::invoke(wanted, type)) schemes.emplace_back(type.scheme);
  }
  return Alternatives(schemes);
}

}  // namespace

std::string WithLowerScheme(std::string_view address) {
  const std::string scheme = SchemeOf(address);
  return absl::StrCat(scheme, address.substr(scheme.size()));
}

absl::StatusOr<SourcePtr> SourceFromAddress(std::string_view address, SourceFlags flags) {
  if (const SourceType* type = FindSourceType(address))
    return type->create({.address = WithLowerScheme(address), .flags = std::move(flags)});
  return BadOption("a source cannot start with ", Quoted(SchemeOf(address)), "; use a file, ",
                   ListSchemes([](const SourceType&) { return true; }),
                   ", or pipe it to standard input");
}

absl::Status CheckFlagsApply(std::span<const std::string> addresses, const SourceFlags& flags) {
  const auto check = [&](std::string_view flag, bool SourceType::* takes) {
    for (const std::string& address : addresses) {
      const SourceType* type = FindSourceType(address);
      if (type != nullptr && type->*takes) return absl::OkStatus();
    }
    return BadOption(flag, " is for a ", ListSchemes(takes), " source");
  };
  if (!flags.send.empty()) MR_RETURN_IF_ERROR(check("--send", &SourceType::takes_send));
  if (!flags.headers.keys().empty()) MR_RETURN_IF_ERROR(check("-H", &SourceType::takes_headers));
  if (!flags.events.empty()) MR_RETURN_IF_ERROR(check("--events", &SourceType::takes_events));
  if (flags.from) MR_RETURN_IF_ERROR(check("--from", &SourceType::takes_from));
  return absl::OkStatus();
}

absl::StatusOr<SourcePtr> SourceFromConfig(const Json& config, const std::filesystem::path& folder,
                                           bool binary) {
  const SourceSpec spec{.address = WithLowerScheme(config["url"].text()),
                        .config = config,
                        .folder = folder,
                        .may_be_binary = binary};
  if (!config["url"].is_null()) {
    const SourceType* type = FindSourceType(spec.address);
    if (type != nullptr && IsNamedByUrl(*type)) return type->create(spec);
    return BadOption("'url' must start with ", ListSchemes(IsNamedByUrl));
  }
  std::vector<std::string> keys = {"'url'"};
  for (const SourceType& type : kSourceTypes) {
    if (!config[type.key].is_null()) return type.create(spec);
    if (!IsNamedByUrl(type)) keys.push_back(Quoted(type.key));
  }
  return BadOption("a source must be an object with one of ", Alternatives(keys));
}

}  // namespace millrace
