#include "native/server/http/metrics.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace millrace {
namespace {

struct Metric {
  std::string_view name;  // One that ends in _total is a counter, and any other a gauge.
  std::string_view help;
  std::string_view statistic;
};

constexpr Metric kStreamMetrics[] = {
    {"rows", "Rows kept", "rows"},
    {"rows_in_total", "Rows stored", "rowsIn"},
    {"evicted_total", "Rows that have left", "evicted"},
    {"filtered_total", "Records that failed 'where'", "filtered"},
    {"duplicates_total", "Records dropped by 'dedup'", "duplicates"},
    {"unmatched_total", "Records with none of the columns", "unmatched"},
    {"skipped_lines_total", "Titles and headers", "skippedLines"},
    {"bad_lines_total", "Records that could not be read", "badLines"},
    {"future_total", "Rows whose time was too far ahead", "future"},
    {"bytes_in_total", "Bytes of input", "bytesIn"},
    {"dropped_bytes_total", "Bytes passed over after a fault", "droppedBytes"},
    {"memory_bytes", "Memory of rows and windows", "memoryBytes"},
};

class Exposition {
 public:
  using Label = std::pair<std::string_view, std::string_view>;

  void Begin(std::string_view name, std::string_view help) {
    name_ = absl::StrCat("millrace_", name);
    absl::StrAppend(&text_, "# HELP ", name_, " ", help, ".\n# TYPE ", name_,
                    name.ends_with("_total") ? " counter\n" : " gauge\n");
  }

  void Add(uint64_t value, std::initializer_list<Label> labels = {}) {
    const std::string joined = absl::StrJoin(labels, ",", [](std::string* out, const Label& label) {
      absl::StrAppend(
          out, label.first, "=\"",
          absl::StrReplaceAll(label.second, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}), "\"");
    });
    absl::StrAppend(&text_, name_, joined.empty() ? "" : absl::StrCat("{", joined, "}"), " ", value,
                    "\n");
  }

  void AddAlone(std::string_view name, std::string_view help, uint64_t value) {
    Begin(name, help);
    Add(value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void ExposeStreams(const Json& streams, Exposition& out) {
  const auto for_each_stream = [&](const auto& add) {
    for (size_t i = 0; i < streams.keys().size(); ++i) add(streams.keys()[i], streams.items()[i]);
  };
  for (const Metric& metric : kStreamMetrics) {
    out.Begin(metric.name, metric.help);
    for_each_stream([&](const std::string& name, const Json& statistics) {
      out.Add(statistics[metric.statistic].count(), {{"stream", name}});
    });
  }
  out.Begin("memory_full", "Whether a stream takes no input for want of memory");
  for_each_stream([&](const std::string& name, const Json& statistics) {
    out.Add(statistics["full"].is_true(), {{"stream", name}});
  });
  out.Begin("bad_values_total", "Values that could not be read");
  for_each_stream([&](const std::string& name, const Json& statistics) {
    const Json& columns = statistics["badValues"];
    for (size_t i = 0; i < columns.keys().size(); ++i)
      out.Add(columns.items()[i].count(), {{"stream", name}, {"column", columns.keys()[i]}});
  });
  out.Begin("source_online", "Whether a source is online");
  for_each_stream([&](const std::string& name, const Json& statistics) {
    size_t number = 0;
    for (const Json& source : statistics["sources"].items()) {
      out.Add(source["state"].text() == "online", {{"stream", name},
                                                   {"number", absl::StrCat(++number)},
                                                   {"source", source["source"].text()}});
    }
  });
}

}  // namespace

Task<std::string> ComposeMetrics(Services& services, const Traffic& traffic, bool redacted) {
  Exposition out;
  ExposeStreams(co_await services.catalog().Statistics(redacted), out);
  out.AddAlone("memory_limit_bytes", "The server's memoryBytes",
               services.context().config().memory_bytes);
  out.AddAlone("snapshot_bytes", "Memory that only snapshots hold",
               services.context().engine().With(
                   [](const runtime::Engine& core) { return core.memory().SnapshotBytes(); }));
  Journal& journal = services.context().journal();
  out.Begin("events_total", "Events appended");
  co_await journal.Read([&](Database& database) {
    for (const ServedTopic& topic : services.catalog().topics())
      out.Add(topic.log.Kept(database).last, {{"topic", topic.log.name()}});
  });
  out.AddAlone("journal_commits_total", "Transactions on disk", journal.commits());
  out.AddAlone("journal_failures_total", "Transactions that failed", journal.failures());
  out.AddAlone("journal_bytes", "Size of the journal's files", journal.FileBytes());
  out.AddAlone("connections", "Clients connected", traffic.connections);
  out.AddAlone("turned_away_total", "Clients past the limit on connections", traffic.turned_away);
  out.AddAlone("slow_clients_total", "Clients dropped as too slow", traffic.slow_clients);
  out.AddAlone("requests_total", "HTTP requests", traffic.requests);
  out.AddAlone("refusals_total", "HTTP requests answered with an error", traffic.refusals);
  co_return out.text();
}

}  // namespace millrace
