#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

// The arguments of a command that reads sources, as they were typed.
struct QueryOptions {
  std::vector<std::string> sources;
  bool follow = false;
  std::vector<std::string> send;
  std::vector<std::string> headers;
  bool open = false;
  std::vector<std::string> events;
  std::optional<std::string> from;
  std::map<std::string, std::string> sources_in_sql;  // By their names there, which have no secret.

  std::optional<std::string> where;
  std::vector<std::string> by;
  std::vector<std::string> aggregates;
  std::optional<std::string> having;
  std::vector<std::string> select;
  std::vector<std::string> sort;
  std::optional<uint64_t> limit;
  std::optional<std::string> every;
  std::optional<std::string> time;
  std::string time_zone = "UTC";

  std::optional<std::string> format;
  std::optional<std::string> encoding;
  std::vector<std::string> columns;
  std::optional<std::string> rows;
  bool skip_prefix = false;
  std::vector<std::string> dedup;
  uint64_t dedup_last = 1'000'000;
  std::optional<bool> header;
  std::optional<std::string> delimiter;
  std::optional<std::string> quote;
  std::optional<std::string> decimal;
  std::optional<std::string> pattern;

  std::optional<std::string> output;
  unsigned threads = 0;  // 0 for one a core.
  bool keeps_formulas = false;
  bool strict = false;
  bool lenient = false;
  bool quiet = false;
};

// Those that only `millrace sql` has.
struct SqlOptions {
  std::optional<std::string> file;
  std::vector<std::string> parameters;

  // The rest are for --watch. Each of these four is [TABLE=]VALUE.
  std::vector<std::string> keys;
  std::vector<std::string> versions;
  std::vector<std::string> deletions;
  std::vector<std::string> times;
  std::vector<std::string> merged;  // Names of tables.
  bool watches = false;
  std::optional<std::string> lateness;
  uint64_t keep_rows = 1'000'000;
  std::optional<uint64_t> keep_windows;
  bool reconnect = true;
};

// Those that only `millrace ui` has.
struct UiOptions {
  uint16_t port = 0;
  bool opens_browser = true;
};

// Those that only `millrace watch` has.
struct WatchOptions {
  std::optional<std::string> last;
  std::optional<std::string> idle;
  std::optional<std::string> max_ahead;
  // For each thread. Nothing else bounds the command line's memory.
  uint64_t max_groups = 10'000'000;
  bool reconnect = true;
};

}  // namespace millrace
