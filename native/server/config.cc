#include "native/server/config.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/base/web_page.h"
#include "core/parser/sql/parser.h"
#include "core/runtime/live/window_definition.h"
#include "native/base/failure.h"
#include "native/server/cluster/cluster_config.h"
#include "native/server/environment.h"
#include "native/server/names.h"
#include "native/server/query_check.h"
#include "native/sources/byte_source.h"
#include "native/sources/listen_source.h"
#include "native/sources/registry.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDefaultDataFolder = "millrace-data";

absl::StatusOr<Json> ReadJsonFile(const fs::path& file) {
  const absl::StatusOr<std::unique_ptr<ByteSource>> source = OpenFile(file);
  if (!source.ok()) return BadOption(source.status().message());
  std::string text(kMaxRequestBytes, '\0');
  const absl::StatusOr<Filled> filled = Fill(**source, text, std::chrono::hours(1));
  if (!filled.ok()) return BadOption(filled.status().message());
  if (!filled->ended) return BadOption("it is larger than the limit of 4 MiB");
  text.resize(filled->bytes);
  return Json::Parse(absl::StripPrefix(text, kByteOrderMark));
}

// Calls `read(name, value)` for each member, and says in any error which it was.
template <typename Read>
absl::Status ForEachNamed(std::string_view kind, const Json& object, Read read) {
  std::set<std::string_view> names;
  for (size_t i = 0; i < object.keys().size(); ++i) {
    const std::string& name = object.keys()[i];
    MR_RETURN_IF_ERROR(CheckName(kind, name));
    if (!names.insert(name).second) return BadOption("there are two ", kind, "s ", Quoted(name));
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat(kind, " ", Quoted(name)), read(name, object.items()[i])));
  }
  return absl::OkStatus();
}

absl::Status ReadSource(const Json& json, const Config& config, StreamConfig& stream) {
  const auto create = [&](const Json& each) {
    return SourceFromConfig(each, config.folder, MayBeBinary(*stream.spec.decode.format));
  };
  MR_ASSIGN_OR_RETURN(const PartedSource parted, PartedSource::Read(json, stream.spec));
  MR_ASSIGN_OR_RETURN(SourcePtr source, create(parted.ForAllParts()));
  const Source::Traits& traits = source->traits();
  const auto is_same = [&](const SourcePtr& other) { return other->traits().name == traits.name; };
  if ((traits.has_position || !traits.identity.empty()) &&
      std::ranges::any_of(stream.sources, is_same))
    return BadOption(Quoted(traits.name), " is a source twice");
  if (config.cluster) MR_RETURN_IF_ERROR(parted.AddToCluster(stream, create));
  stream.sources.push_back(std::move(source));
  return absl::OkStatus();
}

bool Feeds(const Destination& sink, const Source& source) {
  const auto parse = [](const std::string& name) { return BrokerAddress::Parse(ForAnyPart(name)); };
  const absl::StatusOr<BrokerAddress> to = parse(sink.traits().name);
  const absl::StatusOr<BrokerAddress> from = parse(source.traits().name);
  return to.ok() && from.ok() && from->Overlaps(to->subject) &&
         std::ranges::find_first_of(to->hosts, from->hosts, {}, &Endpoint::ToString,
                                    &Endpoint::ToString) != to->hosts.end();
}

absl::Status ReadSink(const Json& json, const Config& config, StreamConfig& stream) {
  MR_ASSIGN_OR_RETURN(DestinationPtr sink, Destination::Create(json, stream.name, config.folder));
  if (!stream.durable)
    return BadOption(
        "a sink reads the journal, so its stream must be durable, which it can be with a keepRows "
        "of 0");
  const Destination::Traits& traits = sink->traits();
  const auto is_same = [&](const DestinationPtr& other) {
    return other->traits().identity == traits.identity && other->traits().name == traits.name;
  };
  if (std::ranges::any_of(stream.sinks, is_same))
    return BadOption(Quoted(traits.name), " is a sink twice");
  if (std::ranges::any_of(stream.sources,
                          [&](const SourcePtr& source) { return Feeds(*sink, *source); }))
    return BadOption("its stream reads ", traits.name, " too, so each row would go round for ever");
  stream.sinks.push_back(std::move(sink));
  return absl::OkStatus();
}

absl::Status ForEachNumbered(std::string_view kind, const Json& array,
                             absl::FunctionRef<absl::Status(const Json&)> read) {
  for (size_t i = 0; i < array.items().size(); ++i)
    MR_RETURN_IF_ERROR(Within(absl::StrCat(kind, " ", i + 1), read(array.items()[i])));
  return absl::OkStatus();
}

// Gives the alerts without their webhooks, since a definition is stored and shown.
absl::StatusOr<Json> TakeWebhooks(const Json& alerts, const std::string& stream,
                                  const std::string& place, Config& config) {
  Json rest = alerts;
  for (const std::string& name : alerts.keys()) {
    if (alerts[name]["webhook"].is_null()) continue;
    const absl::StatusOr<Webhook> webhook = Webhook::Parse(alerts[name]["webhook"]);
    MR_RETURN_IF_ERROR(Within(absl::StrCat("the alert ", Quoted(name)), webhook.status()));
    const auto known =
        std::ranges::find(config.webhooks, webhook->identity(),
                          [](const WebhookConfig& each) { return each.webhook.identity(); });
    (known != config.webhooks.end() ? *known : config.webhooks.emplace_back(*webhook))
        .alerts.emplace(stream, place, name);
    rest.Set(name, alerts[name].Without({"webhook"}));
  }
  return rest;
}

absl::StatusOr<std::vector<std::string>> FindReads(const SqlSpec& sql, std::string_view own_name,
                                                   const Json& streams) {
  MR_ASSIGN_OR_RETURN(const sql::Statement statement, sql::Parse(sql.text));
  std::vector<std::string> reads = streams.keys();
  std::erase_if(
      reads, [&](const std::string& name) { return name == own_name || !statement.Names(name); });
  return reads;
}

std::optional<std::string> FindVolatile(std::span<const std::string> names, const Json& streams,
                                        const Config& config) {
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return !streams[name]["durable"].is_true(); });
  return found != names.end() && !config.cluster ? std::optional(*found) : std::nullopt;
}

absl::Status ReadQueryOf(StreamConfig& stream, const Json& streams, const Config& config) {
  if (!stream.spec.query) return absl::OkStatus();
  if (!stream.sources.empty()) return stream.spec.CheckTakesInput();
  MR_ASSIGN_OR_RETURN(stream.reads, FindReads(stream.spec.query->sql, stream.name, streams));
  const std::optional<std::string> source = FindVolatile(stream.reads, streams, config);
  if (!stream.durable || !source) return absl::OkStatus();
  return BadOption("it can be durable only if its source ", Quoted(*source),
                   " is, which may have a keepRows of 0");
}

absl::Status PutSourcesFirst(std::vector<StreamConfig>& streams) {
  for (auto rest = streams.begin(); rest != streams.end(); ++rest) {
    const auto is_placed = [&](const std::string& name) {
      return std::ranges::find(streams.begin(), rest, name, &StreamConfig::name) != rest;
    };
    const auto next = std::find_if(rest, streams.end(), [&](const StreamConfig& stream) {
      return std::ranges::all_of(stream.reads, is_placed);
    });
    if (next == streams.end())
      return BadOption("the queries of the stream ", Quoted(rest->name),
                       " and its sources go in a circle");
    std::rotate(rest, next, next + 1);
  }
  return absl::OkStatus();
}

absl::Status ReadView(const std::string& name, const Json& json, const Json& streams,
                      Config& config) {
  const Json given = json.is_string() ? Json::Object({{"sql", json}}) : json;
  Options options(given, "a view");
  const std::optional<std::string> text = options.Text("sql");
  if (!text) options.Refuse("sql", "a query");
  ViewConfig& view = config.views.emplace_back(ViewSpec::Read(text.value_or(""), options));
  view.spec.name = name;
  view.has_metrics = options.Flag("metrics").value_or(false);
  MR_ASSIGN_OR_RETURN(const Json alerts, TakeWebhooks(options.Object("alerts"), "", name, config));
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(view.alerts, Alerts::OfView(alerts, view.spec));
  if (!streams[name].is_null()) return BadOption("a stream has the same name");
  MR_ASSIGN_OR_RETURN(view.reads, FindReads(view.spec.sql, name, streams));
  view.durable = !view.reads.empty() && !FindVolatile(view.reads, streams, config);
  return absl::OkStatus();
}

absl::Status ReadStream(const std::string& name, const Json& streams, Config& config) {
  const Json& json = streams[name];
  StreamConfig& stream = config.streams.emplace_back(name);
  Options options(json, "a stream");
  stream.durable = options.Flag("durable").value_or(false) || config.cluster;
  const Json& sources = options.Any("sources");
  if (!sources.is_array() && !sources.is_null()) options.Refuse("sources", "an array");
  const Json& sinks = options.Any("sinks");
  if (!sinks.is_array() && !sinks.is_null()) options.Refuse("sinks", "an array");
  stream.sink_bytes = options.Count("sinkBytes", kKiB).value_or(stream.sink_bytes);
  const Json& windows = options.Object("windows");
  MR_ASSIGN_OR_RETURN(stream.spec, StreamSpec::Read(options, {}));
  stream.spec.name = name;
  MR_RETURN_IF_ERROR(ForEachNumbered(
      "source", sources, [&](const Json& each) { return ReadSource(each, config, stream); }));
  MR_RETURN_IF_ERROR(ForEachNumbered(
      "sink", sinks, [&](const Json& each) { return ReadSink(each, config, stream); }));
  MR_RETURN_IF_ERROR(ReadQueryOf(stream, streams, config));
  if (config.cluster) MR_RETURN_IF_ERROR(CheckForCluster(stream));
  if (windows.keys().size() > kMaxWindowsOfStream)
    return BadOption("there are more windows than the limit of ", kMaxWindowsOfStream);
  return ForEachNamed("window", windows, [&](const std::string& window, const Json& given) {
    Json& definition = stream.windows[window] = given;
    MR_ASSIGN_OR_RETURN(Json alerts, TakeWebhooks(given["alerts"], name, window, config));
    if (alerts.is_object()) definition.Set("alerts", std::move(alerts));
    return WindowDefinition::Parse(definition, stream.spec).status();
  });
}

absl::Status ReadTopic(const std::string& name, const Json& json, Config& config) {
  Options options(json, "a topic");
  config.topics[name] = options.Count("keepEvents", 1).value_or(kDefaultKeptEvents);
  return options.Finish();
}

// The page checks the rest, and says what is wrong with it.
absl::Status ReadDashboard(const std::string& name, const Json& given, Config& config) {
  absl::StatusOr<Json> document = given;
  if (given.is_string()) document = ReadJsonFile(config.folder / given.text());
  MR_RETURN_IF_ERROR(Within(given.text(), document.status()));
  if ((*document)["version"].count() != 1)
    return BadOption("it must be a document with \"version\": 1, or the path of one");
  int number = 0;
  for (const Json& panel : (*document)["panels"].items()) {
    const std::string where = absl::StrCat("panel ", ++number);
    if (panel["sql"].is_string())
      MR_RETURN_IF_ERROR(Within(where, sql::Parse(panel["sql"].text()).status()));
  }
  config.dashboards.Add(name, *std::move(document));
  return absl::OkStatus();
}

absl::Status ReadLimits(const Json& json, Config& config) {
  Options options(json, "'limits'");
  config.body_bytes = options.Count("bodyBytes", 1).value_or(config.body_bytes);
  config.connections = options.Count("connections", 1).value_or(config.connections);
  config.send_queue_bytes = options.Count("sendQueueBytes", kKiB).value_or(config.send_queue_bytes);
  config.silence_ms = options.Duration("silence", kPublishMs).value_or(config.silence_ms);
  if (config.body_bytes > kMaxDecodedBodyBytes) options.Refuse("bodyBytes", "at most 512 MiB");
  return options.Finish();
}

absl::Status ReadRoots(const std::vector<std::string>& roots, Config& config) {
  for (const std::string& root : roots) {
    std::error_code error;
    config.roots.push_back(fs::weakly_canonical(config.folder / root / "", error).parent_path());
    if (fs::is_directory(config.folder / root, error))
      config.roots.back() = fs::canonical(config.folder / root, error);
    if (root.empty() || config.roots.back().empty())
      return BadOption("each of 'roots' must be a folder, not ", Quoted(root));
  }
  return absl::OkStatus();
}

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

absl::Status ReadTokens(Config& config) {
  config.token = Variable("MILLRACE_TOKEN");
  config.read_token = Variable("MILLRACE_READ_TOKEN");
  if (!config.token && !IsLoopback(config.listen.host)) {
    return BadOption("to listen on ", Quoted(config.listen.host),
                     ", which is not loopback, set MILLRACE_TOKEN");
  }
  if (config.read_token && config.read_token == config.token.value_or(*config.read_token))
    return BadOption("MILLRACE_READ_TOKEN needs MILLRACE_TOKEN to be set too, to another value");
  return absl::OkStatus();
}

absl::Status ReadConfig(const Json& given, Environment& environment, Config& config) {
  if (!given.is_object()) return BadOption("the configuration must be a JSON object");
  // Any reader is shown those.
  MR_ASSIGN_OR_RETURN(Json json, environment.Expand(given.Without({"dashboards"})));
  json.Add("dashboards", given["dashboards"]);
  Options options(json, "the server");
  const std::string listen = options.Text("listen").value_or("127.0.0.1:7070");
  config.data = config.folder / options.Text("data").value_or(kDefaultDataFolder);
  const std::vector<std::string> roots = options.Texts("roots");
  const std::vector<std::string> origins = options.Texts("origins");
  for (const std::string& host : options.Texts("hosts"))
    config.hosts.push_back(absl::AsciiStrToLower(host));
  config.workers = options.Count("workers", 1).value_or(config.workers);
  if (config.workers > kMaxWorkers) options.Refuse("workers", "from 1 to 256");
  config.memory_bytes = options.Count("memoryBytes", 1).value_or(config.memory_bytes);
  const Json& limits = options.Object("limits");
  const Json& streams = options.Object("streams");
  const Json& views = options.Object("views");
  const Json& dashboards = options.Object("dashboards");
  const Json& topics = options.Object("topics");
  const Json& cluster = options.Object("cluster");
  if (!cluster.is_null() && config.workers > 1)
    options.Refuse("workers", "left out in a cluster, where each part has one");
  MR_RETURN_IF_ERROR(options.Finish());

  if (!cluster.is_null()) {
    MR_ASSIGN_OR_RETURN(config.cluster, ClusterSettings::Parse(cluster));
  }
  MR_ASSIGN_OR_RETURN(config.listen, ReadListen("http", listen));
  MR_RETURN_IF_ERROR(ReadRoots(roots, config));
  MR_ASSIGN_OR_RETURN(config.origins, ReadOrigins(origins));
  MR_RETURN_IF_ERROR(ReadLimits(limits, config));
  MR_RETURN_IF_ERROR(
      ForEachNamed("stream", streams, [&](const std::string& name, const Json& /*each*/) {
        return ReadStream(name, streams, config);
      }));
  MR_RETURN_IF_ERROR(PutSourcesFirst(config.streams));
  MR_RETURN_IF_ERROR(ForEachNamed("view", views, [&](const std::string& name, const Json& each) {
    return ReadView(name, each, streams, config);
  }));
  MR_RETURN_IF_ERROR(CheckQueries(config));
  if (config.cluster) config.terms = TermsOf(json, config);
  MR_RETURN_IF_ERROR(
      ForEachNamed("dashboard", dashboards, [&](const std::string& name, const Json& each) {
        return ReadDashboard(name, each, config);
      }));
  config.topics.emplace(kAlertsTopic, kDefaultKeptEvents);
  return ForEachNamed("topic", topics, [&](const std::string& name, const Json& each) {
    return ReadTopic(name, each, config);
  });
}

}  // namespace

absl::StatusOr<fs::path> Config::FindData(const fs::path& file) {
  const absl::StatusOr<Json> json = ReadJsonFile(file);
  MR_RETURN_IF_ERROR(Within(file.string(), json.status()));
  if (!(*json)["cluster"].is_null())
    return Unsupported("a cluster's state is in JetStream, so back up its streams and buckets");
  MR_ASSIGN_OR_RETURN(const Json data, Environment().Expand((*json)["data"]));
  return fs::absolute(file).parent_path() / (data.is_string() ? data.text() : kDefaultDataFolder);
}

void Config::CheckMayDiscard(std::string_view address, std::string_view loss,
                             std::string_view remedies) const {
  const auto is_meant = [&](const std::string& each) { return each == address || each == "*"; };
  if (std::ranges::any_of(discarded_totals, is_meant)) return;
  throw Failure(BadOption(loss, "; ", remedies, ", or start once with --discard-totals=", address));
}

absl::StatusOr<Config> Config::Load(const fs::path& file) {
  Config config;
  config.folder = fs::absolute(file).parent_path();
  const absl::StatusOr<Json> json = ReadJsonFile(file);
  Environment environment;
  const absl::Status read = json.ok() ? ReadConfig(*json, environment, config) : json.status();
  MR_RETURN_IF_ERROR(Within(file.string(), environment.Conceal(read)));
  MR_RETURN_IF_ERROR(ReadTokens(config));
  return config;
}

}  // namespace millrace
