#include "core/protocol/target.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "core/base/options.h"
#include "core/protocol/pulse.h"

namespace millrace {
namespace {

constexpr std::string_view kOverflowPolicies[] = {"error", "dropOldest", "dropNewest"};

absl::StatusOr<std::string_view> KindOf(const Json& target) {
  if (!target["url"].is_null()) {
    const std::string& url = target["url"].text();
    const auto uses = [&](std::string_view scheme) {
      return absl::StartsWithIgnoreCase(url, scheme);
    };
    if (uses("ws://") || uses("wss://")) return "websocket";
    if (uses("http://") || uses("https://")) return "http";
    return BadOption("'url' must start with ws://, wss://, http:// or https://");
  }
  if (!target["port"].is_null()) return "tcp";
  if (!target["path"].is_null()) return "path";
  if (!target["file"].is_null()) return "file";
  return BadOption("a target needs one of 'url', 'port', 'path' or 'file'");
}

absl::Status ReadSocketOptions(Options& options, Json& checked) {
  options.Any("send");
  const Json& given = options.Object("ping");
  if (given.is_null()) return absl::OkStatus();
  Options ping(given, "a ping");
  const std::optional<double> every = ping.Duration("every");
  if (!every) ping.Refuse("every", "a duration");
  if (ping.Any("message").is_null()) ping.Refuse("message", "what to send");
  checked.Add("pingEvery", every.value_or(kMissing));
  return ping.Finish();
}

absl::Status ReadRequestOptions(Options& options, Json& checked) {
  checked.Add("url", options.Text("url").value_or(""));
  const Json& given = options.Object("headers");
  Json headers = Json::Object();
  for (size_t i = 0; i < given.keys().size(); ++i) {
    const Json& value = given.items()[i];
    if (!value.is_string() || value.text().find_first_of("\r\n") != std::string::npos)
      return BadOption("each of 'headers' must be a string of one line");
    headers.Set(absl::AsciiStrToLower(given.keys()[i]), value);
  }
  checked.Add("headers", std::move(headers));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> CheckTarget(const Json& target, bool binary) {
  MR_ASSIGN_OR_RETURN(const std::string_view kind, KindOf(target));
  Options options(target, absl::StrCat("a ", kind, " target"));
  Json checked = Json::Object({{"kind", kind}});
  if (kind == "websocket" || kind == "http")
    MR_RETURN_IF_ERROR(ReadRequestOptions(options, checked));
  if (kind != "path" && kind != "file")
    checked.Add("keepAlive", options.Duration("keepAlive").value_or(kDefaultKeepAliveMs));
  if (kind == "websocket" || kind == "tcp") MR_RETURN_IF_ERROR(ReadSocketOptions(options, checked));

  if (kind == "websocket") {
    Json protocols = Json::Array();
    for (const std::string& protocol : options.Texts("protocols")) protocols.Push(protocol);

    if (const auto token = options.Text("token"))
      protocols.Push(absl::StrCat(kTokenProtocolPrefix, absl::WebSafeBase64Escape(*token)));
    checked.Add("protocols", std::move(protocols));
    const size_t overflow = options.Choice("overflow", kOverflowPolicies).value_or(0);
    if (binary && overflow > 0)
      return BadOption(
          "a binary feed's 'overflow' can only be 'error', since a dropped frame may hold labels "
          "that later ones use; for text, name the stream's 'format'");
    checked.Add("overflow", kOverflowPolicies[overflow]);
  } else if (kind == "http") {
    checked.Add("events", Json::Array(options.Texts("events")));
  } else if (kind == "tcp") {
    const uint64_t port = options.Count("port", 1).value_or(0);
    if (port > UINT16_MAX) options.Refuse("port", "from 1 to 65535");
    checked.Add("port", port);
    checked.Add("host", options.Text("host").value_or("127.0.0.1"));
  } else if (kind == "path") {
    checked.Add("path", options.Text("path").value_or(""));
    checked.Add("follow", options.Flag("follow").value_or(false));
  } else {
    options.Any("file");
  }

  if ((kind == "path" || kind == "file") &&
      (target["reconnect"].is_true() || !target["staleAfter"].is_null())) {
    return BadOption(
        "'reconnect' and 'staleAfter' would read a file again and repeat its rows; to wait for "
        "more, use 'follow'");
  }
  // A file or a body may hold one stream after another, and FIN alone may be a sender's crash.
  if (binary && (kind == "tcp" || kind == "websocket"))
    checked.Add("endMark", kind == "tcp" ? "required" : "final");
  if (const std::optional<bool> reconnect = options.Flag("reconnect"))
    checked.Add("reconnect", *reconnect);
  if (const std::optional<double> stale = options.Duration("staleAfter"))
    checked.Add("staleAfter", *stale);
  MR_RETURN_IF_ERROR(options.Finish());
  return checked;
}

}  // namespace millrace
