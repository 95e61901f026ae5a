#include "native/server/cluster/cluster_config.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/text/text.h"
#include "core/formats/auto/auto_format.h"
#include "native/net/sha256.h"

namespace millrace {
namespace {

// Without what may differ from server to server, or is secret.
Json WithoutAddresses(const Json& json) {
  if (json.is_string()) {
    const absl::StatusOr<BrokerAddress> address = BrokerAddress::Parse(json.text());
    return address.ok() ? Json(address->Identity()) : json;
  }
  if (!json.is_array() && !json.is_object()) return json;
  Json rest = json.is_array() ? Json::Array() : Json::Object();
  for (size_t i = 0; i < json.items().size(); ++i) {
    if (json.is_array()) rest.Push(WithoutAddresses(json.items()[i]));
    if (json.is_object() && json.keys()[i] != "headers")
      rest.Add(json.keys()[i], WithoutAddresses(json.items()[i]));
  }
  return rest;
}

Config WithoutWork(Config config) {
  config.workers = 1;
  config.checks_alerts = false;
  for (StreamConfig& stream : config.streams) {
    if (stream.spec.partitioning.parts > 0) stream.sources.clear();
  }
  return config;
}

}  // namespace

absl::StatusOr<PartedSource> PartedSource::Read(const Json& json, const StreamSpec& stream) {
  const Json own = Json::Object({{"parts", json["parts"]}, {"partBy", json["partBy"]}});
  Options options(own, "a source");
  const uint64_t parts = options.Count("parts", 1).value_or(0);
  if (parts > kMaxParts) options.Refuse("parts", "from 1 to 256");
  const std::optional<std::string> key = options.Text("partBy");
  if (key && (parts == 0 || !stream.schema().Find(*key)))
    options.Refuse("partBy", "a column that is declared, beside 'parts'");
  MR_RETURN_IF_ERROR(options.Finish());

  PartedSource source;
  source.rest_ = json.is_object() ? json.Without({"parts", "partBy"}) : json;
  source.partitioning_ = {static_cast<uint32_t>(parts), key};
  const std::string& url = json["url"].text();
  if (parts == 0 && !(BrokerAddress::IsOne(url) && absl::StrContains(url, kPartPlaceholder)))
    return source;
  MR_ASSIGN_OR_RETURN(const BrokerAddress address, BrokerAddress::Parse(url));
  if (address.stream.empty())
    return BadOption("'parts' is for JetStream, as in nats://HOST/orders.{part}?stream=ORDERS");
  const std::vector<std::string_view> tokens = absl::StrSplit(address.subject, '.');
  const bool has_placeholder = std::ranges::count(tokens, kPartPlaceholder) == 1;
  if (parts == 0 || (!has_placeholder && (parts > 1 || absl::StrContains(url, kPartPlaceholder))))
    return BadOption(
        "'parts' goes with {part} as one whole token of the subject, as in orders.{part}");
  return source;
}

Json PartedSource::WithPart(std::string_view part) const {
  Json json = rest_;
  if (partitioning_.parts > 0)
    json.Set("url", absl::StrReplaceAll(json["url"].text(), {{kPartPlaceholder, part}}));
  return json;
}

absl::Status PartedSource::AddToCluster(
    StreamConfig& stream, absl::FunctionRef<absl::StatusOr<SourcePtr>(const Json&)> create) const {
  const BrokerAddress address = BrokerAddress::Parse(rest_["url"].text()).value_or(BrokerAddress());
  if (address.stream.empty())
    return BadOption(
        "a cluster reads only JetStream, since the next owner of a part must be able to read it "
        "again");
  const auto& [parts, key] = partitioning_;
  if (parts == 0 && !rest_["from"].is_null() && rest_["from"].text() == "now")
    return BadOption(
        "every server reads a stream with no parts for itself, so it cannot be from 'now'");
  Partitioning& of_stream = stream.spec.partitioning;
  if (!stream.sources.empty() && (of_stream.parts != parts || of_stream.key != key))
    return BadOption("all the sources of a stream must have the same 'parts' and 'partBy'");
  of_stream = partitioning_;
  if (absl::StrContains(address.subject, kPartPlaceholder))
    stream.parted_subjects.push_back({address, parts});
  stream.sources_of_parts.resize(parts);
  for (uint32_t part = 0; part < parts; ++part) {
    MR_ASSIGN_OR_RETURN(stream.sources_of_parts[part].emplace_back(),
                        create(WithPart(absl::StrCat(part))));
  }
  return absl::OkStatus();
}

absl::Status CheckForCluster(const StreamConfig& stream) {
  if (stream.spec.query) return absl::OkStatus();
  if (stream.spec.is_open() || stream.spec.decode.format == &kAutoFormat)
    return BadOption(
        "in a cluster its 'format' and 'columns' must be declared, so that every part has the "
        "same");
  if (stream.sources.empty())
    return BadOption("in a cluster it needs a source, since rows come only through JetStream");
  if (stream.spec.partitioning.parts > 0) return absl::OkStatus();
  if (!stream.spec.is_keyed())
    return BadOption(
        "in a cluster its source needs 'parts', which may be 1; only a stream with a 'key' is read "
        "whole by every server");
  return stream.sinks.empty() ? absl::OkStatus()
                              : BadOption("every server reads it whole, so it can have no sinks");
}

absl::Status CheckKeysAgainstParts(const StreamConfig& stream) {
  const auto& [parts, key] = stream.spec.partitioning;
  for (const auto& [option, columns] :
       {std::pair("key", stream.spec.named.key), {"dedup", stream.spec.named.dedup}}) {
    if (parts <= 1 || columns.empty() || std::ranges::count(columns, key) > 0) continue;
    return Unsupported(Quoted(option),
                       " needs each key's rows in one part. If the parts already go by ",
                       QuotedList(columns),
                       ", say so with the source's 'partBy'. Otherwise deal the rows again, by a "
                       "sink with 'parts' and 'partBy'");
  }
  return absl::OkStatus();
}

Agreement::Terms TermsOf(const Json& json, const Config& config) {
  Agreement::Terms terms;
  terms.fingerprints.Add("the release of Millrace", MILLRACE_VERSION);
  terms.fingerprints.Add("'lease'", absl::StrCat(config.cluster->lease_ms));
  for (const std::string kind : {"stream", "view"}) {
    const Json& all = json[kind + "s"];
    for (const std::string& name : all.keys())
      terms.fingerprints.Add(absl::StrCat("the ", kind, " ", Quoted(name)),
                             Sha256::Fingerprint(name + WithoutAddresses(all[name]).Write()));
  }
  for (const StreamConfig& stream : config.streams)
    terms.parts.Add(stream.name, stream.spec.partitioning.parts);
  return terms;
}

uint32_t CountParts(const Config& config) {
  uint32_t parts = 1;
  for (const StreamConfig& stream : config.streams)
    parts = std::max(parts, stream.spec.partitioning.parts);
  return parts;
}

bool HasAlerts(const Config& config) {
  for (const StreamConfig& stream : config.streams) {
    for (const auto& [name, window] : stream.windows) {
      if (!window["alerts"].keys().empty()) return true;
    }
  }
  return std::ranges::any_of(
      config.views, [](const ViewConfig& view) { return !view.alerts.readings().empty(); });
}

Config ConfigToAnswer(Config config) {
  for (StreamConfig& stream : config.streams) {
    stream.sinks.clear();
    stream.parted_subjects.clear();
  }
  return WithoutWork(std::move(config));
}

Config ConfigToCheckAlerts(Config config) {
  config = ConfigToAnswer(std::move(config));
  config.checks_alerts = true;
  return config;
}

Config ConfigOfPart(Config config, uint32_t part) {
  config = WithoutWork(std::move(config));
  for (StreamConfig& stream : config.streams) {
    if (part < stream.sources_of_parts.size()) stream.sources = stream.sources_of_parts[part];
    if (part >= stream.spec.partitioning.parts) stream.sinks.clear();
    if (part > 0) stream.parted_subjects.clear();
  }
  return config;
}

}  // namespace millrace
