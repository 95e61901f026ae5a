#include "core/planner/live/live_planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/parser/sql/parser.h"
#include "core/planner/live/explain_upkeep.h"
#include "core/planner/live/part_check.h"
#include "core/planner/live/upkeep_planner.h"
#include "core/planner/optimizer/optimizer.h"
#include "core/planner/optimizer/passes.h"
#include "core/planner/sql/explain.h"
#include "core/planner/sql/query_binder.h"

namespace millrace::sql {
namespace {

using Timing = LivePlan::Input::Timing;

template <typename Plan, typename Visit>
void ForEachOperator(Plan& plan, const Visit& visit) {
  visit(plan);
  for (Plan& input : plan.inputs) ForEachOperator(input, visit);
}

// So that joins are ordered with streams on the side that is not held.
Catalog WithLiveSizes(Catalog catalog) {
  for (Catalog::Table& table : catalog.tables)
    table.info.rows = table.info.key.empty() ? uint64_t{1} << 40 : 1000;
  return catalog;
}

// The keys of the topmost grouping or keyed stream, and what is worked out from them.
ColumnSet FindGroupColumns(const LogicalPlan& plan, const Catalog& catalog) {
  if (const auto* aggregate = plan.As<LogicalAggregate>())
    return {plan.made.begin(), plan.made.begin() + std::ssize(aggregate->keys)};
  ColumnSet columns;
  if (const auto* scan = plan.As<LogicalScan>()) {
    for (const uint32_t key : catalog.tables[scan->table].info.key) columns.insert(plan.made[key]);
  }
  if (!plan.inputs.empty()) columns = FindGroupColumns(plan.inputs[0], catalog);
  if (const auto* over = plan.As<LogicalOver>(); over != nullptr && columns.empty())
    columns.insert(over->partition.begin(), over->partition.end());
  const auto* project = plan.As<LogicalProject>();
  for (size_t i = 0; project != nullptr && i < plan.made.size(); ++i) {
    if (ReadsOnly(project->columns[i], columns) && !AsksTheTime(plan)) columns.insert(plan.made[i]);
  }
  return columns;
}

Timing TimingOf(const Upkeep& upkeep) {
  using enum Upkeep::Kind;
  if (upkeep.kind <= kSessions) return Timing::kOrder;
  if (upkeep.kind == kClosingWindows) return Timing::kWatermark;
  return upkeep.sliding.by_clock() ? Timing::kNone : Timing::kNewest;
}

// Sets each input's timing and time column, and returns any reason why the view cannot be kept up.
std::string FindTimings(const LogicalPlan& root, const Catalog& catalog, LivePlan& live) {
  std::string obstacle;
  ForEachOperator(root, [&](const LogicalPlan& plan) {
    if (plan.upkeep == nullptr) return;
    const Timing timing = TimingOf(*plan.upkeep);
    for (const auto& [table, column] : plan.upkeep->sources) {
      LivePlan::Input& input = live.inputs[table];
      if (timing != Timing::kNone && input.timing != Timing::kNone && input.time_column != column)
        obstacle = absl::StrCat("it goes by two times of ", Quoted(catalog.tables[table].name));
      if (timing >= input.timing) input.time_column = column;
      input.timing = std::max(input.timing, timing);
      if (const Sliding& sliding = plan.upkeep->sliding; !sliding.by_clock()) {
        const double span = sliding.slicing.every * static_cast<double>(sliding.slicing.count - 1);
        input.shortest_span = std::min(input.shortest_span, span / sliding.time.scale);
      }
    }
  });
  return obstacle;
}

// Every distance from now() must be made of whole slices. Gives any obstacle.
std::string ChooseClockSlices(const LogicalPlan& root, LivePlan& live) {
  int64_t common = 0;
  Bounds distances;
  ForEachOperator(root, [&](const LogicalPlan& plan) {
    live.reading.follows_clock |= AsksTheTime(plan);
    if (plan.upkeep == nullptr) return;
    for (const Sliding::Edge& edge : {plan.upkeep->sliding.oldest, plan.upkeep->sliding.newest}) {
      if (!std::isfinite(edge.distance)) continue;
      common = std::gcd(common, static_cast<int64_t>(edge.distance));
      distances.Include(edge.distance == 0 ? kMinuteMs : std::abs(edge.distance));
    }
  });
  if (distances.empty()) return "";
  live.reading.follows_clock = true;
  live.now_every =
      static_cast<double>(std::gcd(common, static_cast<int64_t>(RoundSliceLength(distances.min))));
  return distances.max / live.now_every > kMaxWindowSlices
             ? "its distances from now() would take more slices than the limit of 100,000"
             : "";
}

void FindColumnsToShip(const LogicalPlan& root, const Catalog& catalog, LivePlan& live) {
  std::vector<ColumnSet> read(live.inputs.size());
  ForEachOperator(root, [&](const LogicalPlan& plan) {
    const auto* scan = plan.As<LogicalScan>();
    for (uint32_t i = 0; scan != nullptr && i < plan.made.size(); ++i) {
      if (plan.made[i] == kUnusedColumn) continue;
      read[scan->table].insert(i);
      live.all_columns[plan.made[i]].is_field = true;
    }
  });
  for (size_t i = 0; i < read.size(); ++i) {
    LivePlan::Input& input = live.inputs[i];
    if (!input.time_column) input.time_column = catalog.tables[i].info.time_column;
    if (input.time_column) read[i].insert(*input.time_column);
    input.columns.assign(read[i].begin(), read[i].end());
  }
}

void SplitOffParts(LogicalPlan& plan, LivePlan& live) {
  if (plan.upkeep == nullptr || !plan.upkeep->is_materialized()) {
    for (LogicalPlan& input : plan.inputs) SplitOffParts(input, live);
    return;
  }
  LogicalPlan scan{LogicalScan{static_cast<uint32_t>(live.inputs.size() + live.parts.size())},
                   plan.types};
  live.parts.push_back(std::exchange(plan, std::move(scan)));
}

// What a query that cannot be kept up comes to.
absl::Status ChooseFallback(const Catalog& catalog, Purpose purpose, LivePlan& live) {
  const auto& tables = catalog.tables;
  const auto keeps_none =
      std::ranges::find_if(tables, [](auto& each) { return !each.info.keeps_rows; });
  const bool can_run_again = purpose == Purpose::kView && keeps_none == tables.end();
  live.inputs.assign(tables.size(), {});
  if (std::ranges::any_of(tables, [](auto& each) { return each.info.awaits_first_record; }) ||
      (!can_run_again && !live.unseen_fields.empty())) {
    live.mode = LivePlan::Mode::kUndecided;
    live.explanation = {
        "Undecided, until its streams have had the fields that it names. Meanwhile it holds all "
        "their rows, without bound"};
  } else if (can_run_again) {
    live.mode = LivePlan::Mode::kRunAgain;
    live.explanation = {"Run again over the rows kept, since " + live.obstacle};
  } else if (purpose == Purpose::kStream) {
    return Unsupported("a stream cannot be made of this query, whose rows are never final: ",
                       live.obstacle, ". Make a view of it instead");
  } else {
    return Unsupported("this view would be run again over the rows kept, and ",
                       Quoted(keeps_none->name), " keeps none. It is not kept up, since ",
                       live.obstacle);
  }
  return absl::OkStatus();
}

absl::StatusOr<LivePlan> PlanQuery(const Statement& statement, const SqlSpec& spec,
                                   const Catalog& given, Purpose purpose,
                                   const FunctionCatalog& functions) {
  const Catalog catalog = WithLiveSizes(given);
  const bool makes_stream = purpose == Purpose::kStream;
  Context context(spec, catalog, kMissing, functions, nullptr);
  context.is_live = true;
  MR_ASSIGN_OR_RETURN(BoundStatement bound, BindStatement(context, statement, makes_stream));
  LogicalPlan& root = bound.plan;
  LivePlan live{.inputs = std::vector<LivePlan::Input>(catalog.tables.size()),
                .reading = {.names = std::move(bound.names), .zone = spec.zone},
                .traits = std::move(bound.traits),
                .unseen_fields = {context.unseen_fields.begin(), context.unseen_fields.end()}};
  live.reading.root.types = std::move(bound.types);
  const ColumnSet groups = FindGroupColumns(root, catalog);
  const std::vector<uint32_t>& shown = root.As<LogicalSort>()->columns;
  for (uint32_t i = 0; i < shown.size(); ++i) {
    if (groups.contains(shown[i])) live.group_columns.push_back(i);
  }
  bool asks_the_time = false;
  ForEachOperator(root, [&](const LogicalPlan& each) { asks_the_time |= AsksTheTime(each); });

  UpkeepPlanner planner(context, makes_stream);
  live.obstacle = planner.Plan(root);
  live.wanted_keys = planner.wanted_keys();
  if (live.obstacle.empty()) PruneColumns(root, context.SparedColumns());
  if (live.obstacle.empty()) live.obstacle = FindTimings(root, catalog, live);
  if (live.obstacle.empty()) live.obstacle = ChooseClockSlices(root, live);
  if (!live.obstacle.empty()) {
    live.reading.follows_clock = asks_the_time;
    live.now_every = 0;
    MR_RETURN_IF_ERROR(ChooseFallback(catalog, purpose, live));
    return live;
  }

  Optimize(root);
  ForEachOperator(root, [](LogicalPlan& each) { each.exchange = Exchange::kNone; });
  for (const std::string& name : context.column_names()) live.all_columns.push_back({name});
  FindColumnsToShip(root, catalog, live);
  live.explanation = ExplainUpkeep(context, root, live);
  ResolveColumns(root);
  if (makes_stream) {
    live.parts.push_back(std::move(root));
  } else {
    SplitOffParts(root, live);
    live.reading.root = std::move(root);
  }
  MR_RETURN_IF_ERROR(CheckAgainstParts(live, catalog));
  return live;
}

void ReplaceScans(LogicalPlan& plan, const LogicalPlan& source) {
  for (LogicalPlan& input : plan.inputs) ReplaceScans(input, source);
  if (plan.As<LogicalScan>() != nullptr) plan = source;
}

}  // namespace

absl::StatusOr<LivePlan> PlanLive(const Statement& statement, const SqlSpec& spec,
                                  const Catalog& catalog, Purpose purpose,
                                  const FunctionCatalog& functions) {
  if (statement.kind == Statement::Kind::kSelect)
    return PlanQuery(statement, spec, catalog, purpose, functions);
  if (purpose == Purpose::kStream) return BadOption("a stream can be made only of a SELECT");
  LivePlan live{.inputs = std::vector<LivePlan::Input>(catalog.tables.size())};
  MR_ASSIGN_OR_RETURN(live.reading, Plan(statement, spec, catalog, 0, functions));
  ExplainView(statement, spec, catalog, functions, live.reading);
  return live;
}

void ExplainView(const Statement& statement, const SqlSpec& spec, const Catalog& catalog,
                 const FunctionCatalog& functions, QueryPlan& explanation) {
  if (statement.kind != Statement::Kind::kExplain || catalog.tables.empty()) return;
  const absl::StatusOr<LivePlan> live =
      PlanQuery(statement, spec, catalog, Purpose::kView, functions);
  std::vector<std::vector<Constant>>& lines = explanation.root.inputs[0].As<LogicalValues>()->rows;
  lines.push_back({{.text = "As a view:"}});
  for (const std::string& line :
       live.ok() ? live->explanation
                 : std::vector{absl::StrCat("Refused: ", live.status().message())})
    lines.push_back({{.text = "  " + line}});
}

absl::StatusOr<QueryPlan> ModifyResult(QueryPlan plan, const ReadSpec& read, double now,
                                       const FunctionCatalog& functions) {
  const auto stack = [&](QueryPlan top) {
    ReplaceScans(top.root, plan.root);
    plan.root = std::move(top.root);
  };
  const TableInfo result{plan.MakeSchema()};
  const auto& [having, sort, limit] = read.modifiers;
  if (having) {
    const SqlSpec spec{"FROM result WHERE " + *having, read.parameters, plan.zone};
    MR_ASSIGN_OR_RETURN(const Statement statement, Parse(spec.text));
    MR_ASSIGN_OR_RETURN(QueryPlan top,
                        Plan(statement, spec, {{{"result", result}}}, now, functions));
    if (top.root.types != plan.root.types) return BadOption("'having' must be one condition");
    stack(std::move(top));
  }
  // The last sort counts the rows that it is given, which must be those of the result.
  const auto* own = plan.root.As<LogicalSort>();
  if (!sort.empty() || limit != kNoLimit || (own != nullptr && own->cuts_rows())) {
    MR_ASSIGN_OR_RETURN(QueryPlan top,
                        millrace::PlanQuery({.modifiers = {{}, sort, limit}}, result, functions));
    stack(std::move(top));
  }
  return plan;
}

}  // namespace millrace::sql
