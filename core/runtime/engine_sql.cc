// Questions of several tables. Each stream has an order of its own, so SQL first takes a snapshot
// of each, and is bound to the columns that those turn out to have.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/execution/expression/builtin_catalog.h"
#include "core/parser/sql/parser.h"
#include "core/planner/live/live_planner.h"
#include "core/planner/optimizer/part_planning.h"
#include "core/runtime/engine.h"

namespace millrace::runtime {

absl::StatusOr<Id> Engine::Sql(const SqlSpec& spec, double now, ResultForm form,
                               SharingPtr sharing) {
  MR_RETURN_IF_ERROR(failure_);
  const Id call = Begin({.replies_due = 1});
  absl::Status begun =
      BeginSql(call, spec, {.now = now, .form = form, .sharing = std::move(sharing)});
  if (begun.ok()) return call;
  calls_.erase(call);
  return begun;
}

absl::Status Engine::BeginSql(Id call, const SqlSpec& spec, RunQuery query) {
  MR_ASSIGN_OR_RETURN(sql::Statement statement, sql::Parse(spec.text));
  query.finisher = static_cast<uint32_t>(call % options_.workers);
  UnboundSql& sql =
      unbound_sql_[call] = {std::make_shared<sql::Statement>(std::move(statement)), spec, query};
  const auto add = [&](const std::string& name, Id snapshot) {
    calls_.at(snapshot).parent = call;
    sql.names.push_back(name);
    sql.query.tables.push_back(snapshot);
  };
  for (const auto& [id, stream] : streams_) {
    const std::string& name = stream->first_spec->name;
    // Only what it derives can make a snapshot fail at once.
    if (!name.empty() && !stream->closing && sql.statement->Names(name))
      add(name, BeginSnapshot(id, {}).value());
  }
  sql.streams = sql.names.size();
  for (const auto& [id, view] : views_) {
    const std::string& name = view.definition.spec.name;
    if (name.empty() || !view.loss.ok() || calls_.at(call).view_read || !sql.statement->Names(name))
      continue;
    const bool lets_time_pass = std::ranges::none_of(view.definition.streams, [&](Id stream) {
      const Open& open = streams_.at(stream)->open;
      return open.settings.is_decoded;
    });
    ViewRead how{.now = query.now, .form = ResultForm::kSnapshot, .lets_time_pass = lets_time_pass};
    if (query.sharing && query.sharing->of_views.contains(name))
      how.sharing = query.sharing->of_views.at(name);
    const Id reading = ReadView(id, std::move(how)).value();
    snapshots_[reading];
    add(name, reading);
  }
  sql.snapshots_due = sql.names.size();
  if (sql.snapshots_due == 0) EndWaitOfSql(call);
  return absl::OkStatus();
}

void Engine::NoteSnapshotForSql(Id snapshot, const Call& call) {
  const ResultInfo& info = call.answer.result.info;
  if (const auto kept = snapshots_.find(snapshot); kept != snapshots_.end()) {
    kept->second.table.rows = info.groups;
    if (call.view_read) kept->second.table.schema = call.answer.result.schema;
  }
  if (const auto parent = calls_.find(call.parent); parent != calls_.end()) {
    parent->second.status.Update(call.status);
    if (std::optional<ViewReading>& read = parent->second.view_read; read && info.partial) {
      read->info->partial = true;
      read->info->start = std::fmax(read->info->start, info.start);
    }
  }
  if (--unbound_sql_.at(call.parent).snapshots_due == 0) EndWaitOfSql(call.parent);
}

// A worker keeps the rows of a query that it has begun, so the snapshots can go at once.
void Engine::EndWaitOfSql(Id call) {
  const auto node = unbound_sql_.extract(call);
  if (const auto found = calls_.find(call); found != calls_.end()) {
    absl::Status& status = found->second.status;
    if (status.ok()) status = RunSql(call, node.mapped());
    if (!status.ok()) End(call);
  }
  for (const Id snapshot : node.mapped().query.tables) Discard(snapshot, 0);
}

absl::Status Engine::RunSql(Id call, const UnboundSql& sql) {
  sql::Catalog catalog;
  std::vector<Placement> placements;
  for (size_t i = 0; i < sql.names.size(); ++i) {
    MR_ASSIGN_OR_RETURN(const TableInfo* table, FindTable(sql.query.tables[i]));
    catalog.tables.push_back({.name = sql.names[i], .info = *table});
    if (!sql.query.sharing) continue;
    // Every part must come to the same plan, however many rows it has.
    placements.push_back(i < sql.streams ? PlacementOf(*table) : Placement::kMerged);
    catalog.tables.back().info.rows =
        placements.back() == Placement::kSpread ? uint64_t{1} << 40 : 1000;
  }
  for (const auto& [id, stream] : streams_) {
    if (!stream->first_spec->name.empty() && !stream->closing)
      catalog.other_names.push_back(stream->first_spec->name);
  }
  MR_ASSIGN_OR_RETURN(QueryPlan plan, sql::Plan(*sql.statement, sql.spec, catalog, sql.query.now,
                                                BuiltinCatalog()));
  sql::ExplainView(*sql.statement, sql.spec, catalog, BuiltinCatalog(), plan);
  if (const std::optional<ViewReading>& read = calls_.at(call).view_read) {
    MR_ASSIGN_OR_RETURN(plan, sql::ModifyResult(std::move(plan), read->how.options, sql.query.now,
                                                BuiltinCatalog()));
  }
  if (sql.query.sharing) PlanForParts(plan.root, placements);
  MR_RETURN_IF_ERROR(CheckScratchSpace(plan));
  RunQuery query = sql.query;
  calls_.at(call).plan = query.plan = std::make_shared<QueryPlan>(std::move(plan));
  Order(0, {call, std::move(query)});
  return absl::OkStatus();
}

absl::StatusOr<Id> Engine::FeedQuery(QueryPlan plan) {
  MR_RETURN_IF_ERROR(failure_);
  MR_RETURN_IF_ERROR(CheckScratchSpace(plan));
  const PlanPtr shared = std::make_shared<QueryPlan>(std::move(plan));
  const Id call = Begin({Call::Kind::kFed, 0, options_.workers, shared});
  Order(0, {call, RunQuery{.plan = shared, .is_fed = true}});
  return call;
}

}  // namespace millrace::runtime
