#include "native/cli/commands/view_sources.h"

#include <set>

#include "core/base/time/calendar.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/parser/sql/parser.h"
#include "core/planner/live/live_planner.h"
#include "native/cli/sql_flags.h"

namespace millrace {
namespace {

// No row of a file is late, whatever its order.
constexpr double kLatenessOfFiles = 365'000 * kDayMs;

absl::StatusOr<LivePlan> PlanView(const sql::Statement& statement, const SqlSpec& spec,
                                  const SqlSource::List& sources) {
  sql::Catalog catalog;
  for (const auto& source : sources) {
    MR_ASSIGN_OR_RETURN(catalog.tables.emplace_back(), source->Describe());
    catalog.tables.back().info.keeps_rows = true;
  }
  return sql::PlanLive(statement, spec, catalog, sql::Purpose::kView, BuiltinCatalog());
}

// Gives a file that key, unless two of its rows have the same.
absl::Status TryKey(SqlSource& source, std::span<const uint32_t> key) {
  MR_ASSIGN_OR_RETURN(const sql::Catalog::Table table, source.Describe());
  source.Respecify([&](StreamSpec& spec) {
    for (const uint32_t column : key) spec.named.key.push_back(table.info.schema.names()[column]);
  });
  bool has_replaced = false;
  const auto check = [&](ParallelReader& reader) {
    const auto census = [&](runtime::Engine& engine) { return engine.TakeCensus(reader.stream()); };
    const ThreadedEngine::Outcome outcome = reader.engine().Run(census);
    has_replaced |= !outcome.ok() ||
                    outcome->census.counters[Counter::kRows] < outcome->census.position.end_row;
  };
  // A file that is no table to look things up in shows that early, as a rule.
  FiniteReader& finite = source.run().finite();
  const auto may_read = [&](uint64_t /*turn*/) {
    check(finite.current());
    return !has_replaced;
  };
  absl::Status outcome;
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                      finite.Read({.has_one_thread = true}, {may_read}, outcome));
  MR_RETURN_IF_ERROR(outcome);
  check(*reader);
  if (has_replaced) source.Respecify([](StreamSpec& spec) { spec.named.key.clear(); });
  return finite.Rewind();
}

// A join with a file is a lookup if it can be. The smallest file is tried first.
absl::StatusOr<LivePlan> PlanWithLookups(const sql::Statement& statement, const SqlSpec& spec,
                                         const SqlSource::List& sources) {
  for (std::set<uint32_t> tried;;) {
    MR_ASSIGN_OR_RETURN(LivePlan plan, PlanView(statement, spec, sources));
    std::erase_if(plan.wanted_keys, [&](const auto& entry) {
      const SqlSource& source = *sources[entry.first];
      return tried.contains(entry.first) || !source.is_finite() || source.plan().spec->is_keyed();
    });
    if (plan.mode == LivePlan::Mode::kKeptUp || plan.wanted_keys.empty()) return plan;
    const auto& [table, key] = *std::ranges::min_element(
        plan.wanted_keys, {},
        [&](const auto& entry) { return sources[entry.first]->open().TotalBytes(); });
    tried.insert(table);
    MR_RETURN_IF_ERROR(TryKey(*sources[table], key));
  }
}

}  // namespace

absl::StatusOr<SqlSource::List> OpenViewSources(const SqlSpec& spec, const QueryOptions& options,
                                                const SqlOptions& sql) {
  MR_ASSIGN_OR_RETURN(const sql::Statement statement, sql::Parse(spec.text));
  MR_ASSIGN_OR_RETURN(SqlSource::List sources,
                      SqlSource::OpenAll(statement, spec, options, Liveness{true, sql.reconnect}));
  std::vector<std::string> names;
  for (const auto& source : sources) names.push_back(source->name());
  MR_ASSIGN_OR_RETURN(std::vector<Json> streams, ReadStreamFlags(sql, names));
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i]->is_finite()) streams[i].Set("lateness", kLatenessOfFiles);
    sources[i]->SetStreamOptions(std::move(streams[i]));
  }
  MR_RETURN_IF_ERROR(
      SqlSource::FindColumns(sources, statement, spec, options, Input::Patience::kMoment));
  for (const auto& source : sources) {
    if (!source->is_finite()) continue;
    MR_RETURN_IF_ERROR(source->run().LookAhead(kNoLimit, /*has_fixed_columns=*/true).status());
    MR_RETURN_IF_ERROR(source->run().finite().Rewind());
  }

  MR_ASSIGN_OR_RETURN(const LivePlan plan, PlanWithLookups(statement, spec, sources));
  for (const auto& source : sources) {
    if (plan.mode == LivePlan::Mode::kKeptUp || source->plan().spec->is_keyed()) continue;
    source->Respecify([&](StreamSpec& stream) {
      stream.retention.rows = source->is_finite() ? std::nullopt : std::optional(sql.keep_rows);
    });
  }
  return sources;
}

}  // namespace millrace
