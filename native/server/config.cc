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
#include "core/runtime/window_definition.h"
#include "native/server/names.h"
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

absl::Status ReadSources(const Json& sources, const fs::path& folder, StreamConfig& stream) {
  std::set<std::string> positions;
  for (const Json& json : sources.items()) {
    absl::StatusOr<SourcePtr> source =
        SourceFromConfig(json, folder, MayBeBinary(*stream.spec.decode.format));
    MR_RETURN_IF_ERROR(Within(absl::StrCat("source ", stream.sources.size() + 1), source.status()));
    const Source::Traits& traits = (*source)->traits();
    if (traits.has_position && !positions.insert(traits.name).second)
      return BadOption(Quoted(traits.name), " is a source twice");
    stream.sources.push_back(*std::move(source));
  }
  return absl::OkStatus();
}

absl::Status ReadStream(const std::string& name, const Json& json, Config& config) {
  StreamConfig& stream = config.streams.emplace_back(name);
  Options options(json, "a stream");
  stream.durable = options.Flag("durable").value_or(false);
  const Json& sources = options.Any("sources");
  if (!sources.is_array() && !sources.is_null()) options.Refuse("sources", "an array");
  const Json& windows = options.Object("windows");
  MR_ASSIGN_OR_RETURN(stream.spec, StreamSpec::Read(options, {}));
  stream.spec.name = name;
  MR_RETURN_IF_ERROR(ReadSources(sources, config.folder, stream));
  if (windows.keys().size() > kMaxWindowsOfStream)
    return BadOption("there are more windows than the limit of ", kMaxWindowsOfStream);
  return ForEachNamed("window", windows, [&](const std::string& window, const Json& definition) {
    stream.windows[window] = definition;
    return WindowDefinition::Parse(definition, stream.spec).status();
  });
}

absl::Status ReadTopic(const std::string& name, const Json& json, Config& config) {
  Options options(json, "a topic");
  config.topics[name] = options.Count("keepEvents", 1).value_or(kDefaultKeptEvents);
  return options.Finish();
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

absl::Status ReadConfig(const Json& json, Config& config) {
  if (!json.is_object()) return BadOption("the configuration must be a JSON object");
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
  const Json& topics = options.Object("topics");
  MR_RETURN_IF_ERROR(options.Finish());

  MR_ASSIGN_OR_RETURN(config.listen, ReadListen("http", listen));
  MR_RETURN_IF_ERROR(ReadRoots(roots, config));
  MR_ASSIGN_OR_RETURN(config.origins, ReadOrigins(origins));
  MR_RETURN_IF_ERROR(ReadLimits(limits, config));
  MR_RETURN_IF_ERROR(ForEachNamed(
      "stream", streams,
      [&](const std::string& name, const Json& each) { return ReadStream(name, each, config); }));
  config.topics.emplace(kAlertsTopic, kDefaultKeptEvents);
  return ForEachNamed("topic", topics, [&](const std::string& name, const Json& each) {
    return ReadTopic(name, each, config);
  });
}

}  // namespace

absl::StatusOr<fs::path> Config::FindData(const fs::path& file) {
  const absl::StatusOr<Json> json = ReadJsonFile(file);
  MR_RETURN_IF_ERROR(Within(file.string(), json.status()));
  const Json& data = (*json)["data"];
  return fs::absolute(file).parent_path() / (data.is_string() ? data.text() : kDefaultDataFolder);
}

absl::StatusOr<Config> Config::Load(const fs::path& file) {
  Config config;
  config.folder = fs::absolute(file).parent_path();
  const absl::StatusOr<Json> json = ReadJsonFile(file);
  MR_RETURN_IF_ERROR(Within(file.string(), json.ok() ? ReadConfig(*json, config) : json.status()));
  MR_RETURN_IF_ERROR(ReadTokens(config));
  return config;
}

}  // namespace millrace
