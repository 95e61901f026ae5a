#include "native/server/http/metrics.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/formats/common/output/text_encoder.h"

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

// Of each of a stream's sources or sinks that has it.
struct EndMetric {
  const char* kind;
  std::string_view name;
  std::string_view help;
  std::string_view statistic;
};

constexpr EndMetric kEndMetrics[] = {
    {"source", "source_online", "Whether a source is online", "state"},
    {"source", "source_lag", "Messages that a source has yet to read", "lag"},
    {"sink", "sink_online", "Whether a sink is online", "state"},
    {"sink", "sink_held_rows", "Rows that a sink has yet to take", "heldRows"},
    {"sink", "sink_held_bytes", "What those take in the journal", "heldBytes"},
    {"sink", "sink_skipped_total", "Rows that were too large for a sink", "skipped"},
};

constexpr uint64_t kMaxExposedRows = 10'000;

class Exposition {
 public:
  using Label = std::pair<std::string, std::string>;

  void Begin(std::string_view name, std::string_view help) {
    name_ = absl::StrCat("millrace_", name);
    absl::StrAppend(&text_, "# HELP ", name_, " ", help, ".\n# TYPE ", name_,
                    name.ends_with("_total") ? " counter\n" : " gauge\n");
  }

  void Add(const absl::AlphaNum& value, const std::vector<Label>& labels = {}) {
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
    out.Add(int{statistics["full"].is_true()}, {{"stream", name}});
  });
  out.Begin("bad_values_total", "Values that could not be read");
  for_each_stream([&](const std::string& name, const Json& statistics) {
    const Json& columns = statistics["badValues"];
    for (size_t i = 0; i < columns.keys().size(); ++i)
      out.Add(columns.items()[i].count(), {{"stream", name}, {"column", columns.keys()[i]}});
  });
  for (const EndMetric& metric : kEndMetrics) {
    out.Begin(metric.name, metric.help);
    for_each_stream([&](const std::string& name, const Json& statistics) {
      size_t number = 0;
      for (const Json& end : statistics[absl::StrCat(metric.kind, "s")].items()) {
        const Json& value = end[metric.statistic];
        ++number;
        if (value.is_null()) continue;
        out.Add(value.is_string() ? value.text() == "online" : value.count(),
                {{"stream", name},
                 {"number", absl::StrCat(number)},
                 {metric.kind, end[metric.kind].text()}});
      }
    });
  }
}

Task<> ExposeAlerts(Services& services, Exposition& out) {
  const Json raised = Must(Json::Parse(co_await services.RaisedAlerts()));
  out.Begin("alert_raised", "An alert that is raised for a group");
  for (const Json& event : raised.items()) {
    std::vector<Exposition::Label> labels;
    for (const char* name : {"stream", "window", "view", "alert"}) {
      if (event[name].is_string()) labels.emplace_back(name, event[name].text());
    }
    labels.emplace_back("group", event["group"].Write());
    out.Add(1, labels);
  }
}

std::string AsLabelName(std::string name, const std::vector<Exposition::Label>& taken) {
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  while (name.empty() || !absl::ascii_isalpha(name.front()) ||
         std::ranges::count(taken, name, &Exposition::Label::first) > 0)
    name.insert(0, "key_");
  return name;
}

// Its texts, and the columns that it is grouped by, say what a row is about. The rest are values.
void ExposeView(const std::string& view, const Result& result, Exposition& out) {
  const auto is_label = [&](uint32_t column) {
    return IsString(result.schema.types()[column]) ||
           std::ranges::count(result.info.view->group_columns, column) > 0;
  };
  std::map<std::vector<Exposition::Label>, size_t> seen;
  const std::vector<std::string>& names = result.schema.names();
  for (const std::string& text : JsonRows(result.schema, result.frame)) {
    const Json row = Must(Json::Parse(text));
    std::vector<Exposition::Label> labels = {{"view", view}, {"column", ""}, {"repeat", ""}};
    for (uint32_t i = 0; i < names.size(); ++i) {
      const Json& value = row.items()[i];
      if (is_label(i))
        labels.emplace_back(AsLabelName(names[i], labels),
                            value.is_string() || value.is_null() ? value.text() : value.Write());
    }
    // No two series may have the same labels, and an empty one counts as absent.
    if (const size_t repeat = seen[labels]++; repeat > 0) labels[2].second = absl::StrCat(repeat);
    if (labels[2].second.empty()) labels.erase(labels.begin() + 2);
    for (uint32_t i = 0; i < names.size(); ++i) {
      const double value = row.items()[i].number();
      labels[1].second = names[i];
      if (!is_label(i) && !IsMissing(value))
        out.Add(std::isinf(value) ? absl::StrCat(value) : FormatNumber(value), labels);
    }
  }
}

Task<> ExposeViews(Services& services, Exposition& out) {
  std::map<std::string, std::optional<Result>> results;
  for (const ViewConfig& config : services.context().config().views) {
    if (!config.has_metrics) continue;
    const std::shared_ptr<ServedView> view = services.catalog().View(config.spec.name);
    const Turns::Turn turn = co_await view->TurnToRead();
    std::optional<Result>& result = results[config.spec.name];
    const auto read = [&]() -> Task<> {
      result = co_await view->Read({{.limit = kMaxExposedRows + 1}});
    };
    (co_await Settled(read())).IgnoreError();
    if (result && result->frame.rows() > kMaxExposedRows) result.reset();
  }
  out.Begin("view_up",
            "Whether a view's values are here: it can be read, and has at most 10,000 rows");
  for (const auto& [name, result] : results) out.Add(int{result.has_value()}, {{"view", name}});
  out.Begin("view_value", "A value of a view");
  for (const auto& [name, result] : results) {
    if (result) ExposeView(name, *result, out);
  }
}

}  // namespace

Task<std::string> ComposeMetrics(Services& services, const Traffic& traffic, bool redacted) {
  Exposition out;
  ExposeStreams(co_await services.catalog().Statistics(redacted, /*own_parts=*/true), out);
  // In a cluster, their server may be away.
  (co_await Settled(ExposeAlerts(services, out))).IgnoreError();
  co_await ExposeViews(services, out);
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
