#include "native/cli/input/ui_tables.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/address.h"
#include "native/sources/byte_source.h"
#include "native/sources/glob_source.h"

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

// A server would wait for a file that is missing, which here is more likely a slip.
absl::Status CheckIsThere(const Address& address) {
  if (address.window)
    return BadOption("a server has this page already; open ", address.window->server);
  const std::string& text = address.text;
  std::error_code unknown;
  const bool is_file = !absl::StrContains(text, "://") && text != "-" && !IsGlob(text) &&
                       !std::filesystem::is_fifo(text, unknown);
  return is_file ? address.About(OpenFile(text).status()) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<UiTable>> ReadUiTables(QueryOptions options) {
  if (options.sources.empty() && isatty(STDIN_FILENO) != 0) return std::vector<UiTable>();
  if (options.sources.empty()) options.sources = {"-"};
  std::vector<std::string> names;
  names.reserve(options.sources.size());
  for (std::string& argument : options.sources) names.push_back(TakeTableName(argument));
  MR_ASSIGN_OR_RETURN(const StreamSpec spec,
                      SpecOfTable(options, std::set(names.begin(), names.end()).size()));
  MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(options));
  std::vector<UiTable> tables;
  for (const Address& address : addresses) {
    MR_RETURN_IF_ERROR(CheckIsThere(address));
    const std::string& name = names[address.argument];
    const auto known =
        std::ranges::find(tables, name, [](const UiTable& each) { return each.spec.name; });
    UiTable& table = known != tables.end() ? *known : tables.emplace_back(spec);
    table.spec.name = name;
    table.sources.push_back(address.source);
  }
  return tables;
}

}  // namespace millrace
