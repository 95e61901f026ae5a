#include "native/net/broker_address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/options.h"
#include "core/base/text/text.h"
#include "native/net/url.h"

namespace millrace {
namespace {

using BrokerKind = BrokerAddress::Kind;

struct BrokerScheme {
  std::string_view name;
  BrokerKind kind;
  std::string_view port;
  bool tls = false;
};

constexpr BrokerScheme kBrokerSchemes[] = {{"nats", BrokerKind::kNats, "4222"},
                                           {"kafka", BrokerKind::kKafka, "9092"},
                                           {"mqtt", BrokerKind::kMqtt, "1883"},
                                           {"mqtts", BrokerKind::kMqtt, "8883", true}};

constexpr std::string_view kSaslMechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};

struct Wildcards {
  static Wildcards Of(BrokerKind kind) {
    return kind == BrokerKind::kMqtt ? Wildcards{'/', "+", "#"} : Wildcards{'.', "*", ">"};
  }

  char separator;
  std::string_view one;
  std::string_view rest;
};

const BrokerScheme* FindBrokerScheme(std::string_view text) {
  const auto* const found = std::ranges::find_if(kBrokerSchemes, [&](const BrokerScheme& each) {
    return absl::StartsWithIgnoreCase(text, absl::StrCat(each.name, "://"));
  });
  return found != std::end(kBrokerSchemes) ? found : nullptr;
}

std::string PercentDecoded(std::string_view text) {
  return absl::StrJoin(RequestTarget::Parse(absl::StrCat("/", text)).segments, "/");
}

absl::Status ReadHosts(std::string_view hosts, const BrokerScheme& scheme, BrokerAddress& address) {
  for (const std::string_view host : absl::StrSplit(hosts, ',')) {
    const bool has_port = absl::StrContains(host.substr(host.rfind(']') + 1), ':');
    MR_ASSIGN_OR_RETURN(
        address.hosts.emplace_back(),
        Endpoint::Parse(absl::StrCat(scheme.name, "://", absl::StripAsciiWhitespace(host),
                                     has_port ? "" : absl::StrCat(":", scheme.port))));
  }
  return absl::OkStatus();
}

absl::Status ReadBrokerOptions(const RequestTarget& target, BrokerAddress& address) {
  Json given = Json::Object();
  for (const auto& [name, value] : target.parameters) {
    const bool is_flag = name == "tls" && (value.empty() || value == "true" || value == "false");
    given.Set(ToValidUtf8(name), is_flag ? Json(value != "false") : Json(ToValidUtf8(value)));
  }
  Options options(given, "a broker's address");
  address.tls |= options.Flag("tls").value_or(false);
  if (address.kind == BrokerKind::kMqtt) address.client = options.Text("client").value_or("");
  if (address.kind == BrokerKind::kKafka)
    address.mechanism = kSaslMechanisms[options.Choice("sasl", kSaslMechanisms).value_or(0)];
  if (address.kind != BrokerKind::kNats) return options.Finish();
  const std::optional<std::string> stream = options.Text("stream");
  if (stream && (stream->empty() || stream->find_first_of(" \t\r\n.*>/\\") != std::string::npos))
    options.Refuse("stream", "the name of a JetStream stream");
  address.stream = stream.value_or("");
  return options.Finish();
}

// With `wholly`, whether all of `other` matches, and otherwise whether any does.
bool SubjectsMatch(std::string_view pattern, std::string_view other, BrokerKind kind, bool wholly) {
  const auto [separator, one, rest] = Wildcards::Of(kind);
  const std::vector<std::string_view> ours = absl::StrSplit(pattern, separator);
  const std::vector<std::string_view> theirs = absl::StrSplit(other, separator);
  for (size_t i = 0; i < ours.size(); ++i) {
    if (i == theirs.size()) return kind == BrokerKind::kMqtt && ours[i] == rest;
    if (ours[i] == rest) return true;
    if (theirs[i] == rest) return !wholly;
    if (ours[i] != one && ours[i] != theirs[i] && (wholly || theirs[i] != one)) return false;
  }
  return ours.size() == theirs.size();
}

}  // namespace

bool BrokerAddress::IsOne(std::string_view text) { return FindBrokerScheme(text) != nullptr; }

absl::StatusOr<BrokerAddress> BrokerAddress::Parse(std::string_view text) {
  const BrokerScheme* scheme = FindBrokerScheme(text);
  if (scheme == nullptr)
    return BadOption("a broker's address must start with nats://, kafka://, mqtt:// or mqtts://");
  text.remove_prefix(scheme->name.size() + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  const std::string_view rest = text.substr(authority.size());
  if (authority.ends_with(absl::StrCat(",", scheme->name, ":")))
    return BadOption("give the scheme and any password once, as in ", scheme->name,
                     "://USER:PASSWORD@a,b,c/NAME");
  // What would be taken for the host or the subject, and be shown, is then part of a password.
  if (absl::StrContains(rest, '@'))
    return BadOption(
        "in a broker's address, write / in a password as %2F, ? as %3F, and @ in a subject as %40");

  BrokerAddress address{scheme->kind, scheme->tls};
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::vector<std::string_view> parts =
        absl::StrSplit(authority.substr(0, at), absl::MaxSplits(':', 1));
    address.user = PercentDecoded(parts[0]);
    if (parts.size() > 1) address.password = PercentDecoded(parts[1]);
    authority.remove_prefix(at + 1);
  }
  if (!ReadHosts(authority, *scheme, address).ok())
    return BadOption("a broker's address must be ", scheme->name,
                     "://[USER:PASSWORD@]HOST[:PORT][,HOST…]/NAME");
  const RequestTarget target = RequestTarget::Parse(rest);
  address.subject = absl::StrJoin(target.segments, "/");
  MR_RETURN_IF_ERROR(ReadBrokerOptions(target, address));
  return address;
}

absl::Status BrokerAddress::CheckSubject(bool is_for_writing) const {
  const std::string_view noun = kind == Kind::kNats ? "subject" : "topic";
  if (subject.empty()) return BadOption(Shown(), " needs a ", noun, " after its hosts");
  const auto is_of_kafka = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("._-", c);
  };
  bool is_valid = subject.size() <= UINT16_MAX && ToValidUtf8(subject) == subject &&
                  std::ranges::none_of(subject, absl::ascii_iscntrl) &&
                  (kind != Kind::kKafka || std::ranges::all_of(subject, is_of_kafka));
  const auto [separator, one, rest] = Wildcards::Of(kind);
  const std::vector<std::string_view> tokens = absl::StrSplit(subject, separator);
  for (const std::string_view& token : tokens) {
    if (token == one || token == rest) {
      if (is_for_writing)
        return BadOption("a sink's ", noun, " can have no wildcard: ", Quoted(subject));
      is_valid &= token == one || &token == &tokens.back();
    } else {
      is_valid &= !absl::StrContains(token, one) && !absl::StrContains(token, rest);
      is_valid &= kind != Kind::kNats || (!token.empty() && !absl::StrContains(token, ' '));
    }
  }
  return is_valid ? absl::OkStatus() : BadOption(Quoted(subject), " is not a valid ", noun);
}

bool BrokerAddress::Covers(std::string_view other) const {
  return SubjectsMatch(subject, other, kind, /*wholly=*/true);
}

bool BrokerAddress::Overlaps(std::string_view other) const {
  return SubjectsMatch(subject, other, kind, /*wholly=*/false);
}

std::string BrokerAddress::Shown() const {
  const std::string shown_hosts =
      absl::StrJoin(hosts, ",", [](std::string* out, const Endpoint& host) {
        *out += host.ToString().substr(host.scheme.size() + 3);
      });
  return absl::StrCat(hosts.front().scheme, "://", shown_hosts, subject.empty() ? "" : "/",
                      ToValidUtf8(subject), stream.empty() ? "" : "?stream=", stream);
}

std::string BrokerAddress::Identity() const {
  return absl::StrCat(std::ranges::find(kBrokerSchemes, kind, &BrokerScheme::kind)->name, ":",
                      subject, stream.empty() ? "" : "?stream=", stream);
}

}  // namespace millrace
