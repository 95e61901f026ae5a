#include "native/cli/commands/ui_command.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "native/base/terminal_text.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/address.h"
#include "native/server/http/server.h"
#include "native/sources/byte_source.h"
#include "native/sources/glob_source.h"
#include "native/sources/listen_source.h"

namespace millrace {
namespace {

// The rest of the server's memory is for the panels' views.
constexpr uint64_t kBytesOfRows = kDefaultMemoryBytes / 2;

// Removes any NAME= from `argument`. Otherwise a file's name gives one, up to its first dot or
// without its date, so that a log's rotations make one table. A feed's address may hold a secret.
std::string TakeTableName(std::string& argument) {
  std::error_code unknown;
  if (const size_t equals = argument.find('='); equals > 0 &&
                                                equals < argument.find_first_of("/:") &&
                                                !std::filesystem::exists(argument, unknown)) {
    const std::string name = argument.substr(0, equals);
    argument.erase(0, equals + 1);
    return name;
  }
  if (argument == "-") return "stdin";
  if (absl::StrContains(argument, "://")) return "feed";
  std::string name = std::filesystem::path(argument).filename();
  name.erase(std::min(name.find_first_of(".*?["), name.size()));
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  name.erase(name.find_last_not_of("_0123456789") + 1);
  return name.empty() || absl::ascii_isdigit(name.front()) ? "data" + name
                                                           : absl::AsciiStrToLower(name);
}

absl::StatusOr<StreamSpec> SpecOfTable(const QueryOptions& options, size_t tables) {
  MR_ASSIGN_OR_RETURN(const FormatOptions format, ReadFormatFlags(options));
  Json given = format.ToJson();
  MR_ASSIGN_OR_RETURN(Json columns, GivenColumns(options));
  given.Add("columns", std::move(columns));
  given.Add("infer", true);
  given.Add("keepBytes", kBytesOfRows / tables);
  if (!options.dedup.empty()) {
    given.Add("dedup",
              Json::Object({{"key", Json::Array(options.dedup)}, {"last", options.dedup_last}}));
  }
  Options reader(given, "ui");
  return StreamSpec::Read(reader, {});
}

absl::Status AddTables(QueryOptions options, Config& config) {
  if (options.sources.empty() && isatty(STDIN_FILENO) == 0) options.sources = {"-"};
  if (options.sources.empty()) return absl::OkStatus();
  std::vector<std::string> names;
  for (std::string& argument : options.sources) names.push_back(TakeTableName(argument));
  MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(options));
  for (const Address& address : addresses) {
    if (address.window)
      return BadOption("a server has this page already; open ", address.window->server);
    // A server waits for a file that is missing, which here is more likely a slip.
    const bool is_path = !absl::StrContains(address.text, "://") && address.text != "-";
    if (std::error_code unknown;
        is_path && !IsGlob(address.text) && !std::filesystem::is_fifo(address.text, unknown))
      MR_RETURN_IF_ERROR(OpenFile(address.text).status());
    const std::string& name = names[address.argument];
    const auto known = std::ranges::find(config.streams, name, &StreamConfig::name);
    (known != config.streams.end() ? *known : config.streams.emplace_back(name))
        .sources.push_back(address.source);
  }
  for (StreamConfig& stream : config.streams) {
    MR_ASSIGN_OR_RETURN(stream.spec, SpecOfTable(options, config.streams.size()));
    stream.spec.name = stream.name;
  }
  return absl::OkStatus();
}

void OpenBrowser(std::string address) {
  std::string opener = "xdg-open";
  char* const arguments[] = {opener.data(), address.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // It must neither take the input, nor write where the address is.
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (posix_spawnp(nullptr, opener.c_str(), &actions, nullptr, arguments, environ) != 0)
    Log(absl::StrCat("no browser could be started; open ", address));
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

absl::Status RunUiCommand(const QueryOptions& options, const UiOptions& ui,
                          std::vector<PageFile> page) {
  Config config;
  MR_ASSIGN_OR_RETURN(config.listen, ReadListen("http", absl::StrCat("127.0.0.1:", ui.port)));
  config.is_read_only = true;
  config.topics.emplace(kAlertsTopic, kDefaultKeptEvents);
  MR_RETURN_IF_ERROR(AddTables(options, config));

  // A server needs a journal, though no row goes into this one.
  std::string folder = std::filesystem::temp_directory_path() / "millrace-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, folder);
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  config.data = folder;
  return Serve(std::move(config), std::move(page), ui.opens_browser ? OpenBrowser : nullptr);
}

}  // namespace millrace
