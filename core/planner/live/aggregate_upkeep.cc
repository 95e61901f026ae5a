// How aggregates are kept up: as totals, by windows that close or slide, and by sessions.

#include <algorithm>
#include <utility>

#include "core/planner/live/upkeep_planner.h"
#include "core/planner/optimizer/passes.h"

namespace millrace::sql {
namespace {

using OverKind = LogicalOver::Function::Kind;

constexpr std::string_view kSessionObstacle =
    "session() is kept up only under a GROUP BY of just its key and its window, over a stream's "
    "own time";

// The operator of session(), if only filters and projections lie between, or a sort that puts the
// rows back in the stream's order. Here they keep their ordinals, and so need no such sort.
LogicalPlan* FindSessionsUnder(LogicalPlan& aggregate) {
  LogicalPlan* plan = &aggregate.inputs.front();
  const LogicalSort* sort = nullptr;
  while (plan->As<LogicalFilter>() != nullptr || plan->As<LogicalProject>() != nullptr ||
         (sort == nullptr && plan->As<LogicalSort>() != nullptr)) {
    if (sort == nullptr) sort = plan->As<LogicalSort>();
    plan = &plan->inputs.front();
  }
  const auto* over = plan->As<LogicalOver>();
  const auto is_edge = [](const LogicalOver::Function& each) {
    return each.kind == OverKind::kSessionFirst || each.kind == OverKind::kSessionLast;
  };
  if (over == nullptr || !std::ranges::all_of(over->functions, is_edge)) return nullptr;
  const bool keeps_order =
      sort == nullptr ||
      (!sort->cuts_rows() && sort->keys.size() == 1 &&
       std::ranges::equal(sort->keys, over->tie_breakers, {}, &SortKey::column, &SortKey::column));
  return keeps_order ? plan : nullptr;
}

bool ReadsAny(const BoundExpression& expression, const ColumnSet& columns) {
  return expression.ReadsAny([&](uint32_t column) { return columns.contains(column); });
}

void MoveToFront(LogicalPlan& plan, size_t key) {
  const auto rotate = [&](auto& items) {
    const auto place = items.begin() + static_cast<ptrdiff_t>(key);
    std::rotate(items.begin(), place, place + 1);
  };
  rotate(plan.As<LogicalAggregate>()->keys);
  rotate(plan.made);
  rotate(plan.types);
}

// As window_start and window_end are.
bool AreEdgesOfOneWindow(const BoundExpression& a, const BoundExpression& b) {
  return a.name == "grid start" && b.name == a.name && a.zone == b.zone &&
         std::equal(a.operands.begin(), a.operands.end() - 1, b.operands.begin());
}

void AddOutput(LogicalPlan& plan, LogicalAggregate::State state, Finalizer finalizer, Type type,
               uint32_t column) {
  LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
  aggregate.outputs.push_back(
      {static_cast<uint32_t>(aggregate.states.size()), std::move(finalizer)});
  aggregate.states.push_back(std::move(state));
  plan.made.push_back(column);
  plan.types.push_back(type);
}

void AddToProject(LogicalPlan& project, BoundExpression value, uint32_t column) {
  project.types.push_back(value.type);
  project.made.push_back(column);
  project.As<LogicalProject>()->columns.push_back(std::move(value));
}

// What lies between an aggregate and its sessions, sorted by whether it needs their edges.
struct BetweenSessions {
  // Takes all out of `plan` down to and including the sessions.
  bool Take(LogicalPlan& plan) {
    if (plan.As<LogicalOver>() != nullptr) {
      plan.Unstack();
      return true;
    }
    if (!Take(plan.inputs[0]) || AsksTheTime(plan)) return false;
    if (plan.As<LogicalProject>() == nullptr) {
      if (auto* filter = plan.As<LogicalFilter>())
        SplitConjuncts(std::move(filter->condition), conditions);
      plan.Unstack();
      return true;
    }
    LogicalPlan rest{LogicalProject()};
    BoundExpressions& columns = plan.As<LogicalProject>()->columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool needs_edges = ReadsAny(columns[i], edges);
      if (needs_edges && !ReadsOnly(columns[i], edges)) return false;
      if (needs_edges) edges.insert(plan.made[i]);
      AddToProject(needs_edges ? above : rest, std::move(columns[i]), plan.made[i]);
    }
    rest.inputs = std::move(plan.inputs);
    plan = std::move(rest);
    return true;
  }

  // Whether the column is an edge, or one plus a constant.
  bool TellsSessionsApart(const BoundExpression& key) const {
    const std::optional<LinearForm> form = FindLinearForm(key);
    if (!form || !edges.contains(form->variable->column)) return false;
    const auto place = std::ranges::find(above.made, form->variable->column);
    return place == above.made.end() ||
           TellsSessionsApart(above.As<LogicalProject>()->columns[place - above.made.begin()]);
  }

  ColumnSet edges;  // And what is worked out from them.
  LogicalPlan above{LogicalProject()};
  BoundExpressions conditions;
};

}  // namespace

UpkeepPlanner::Rows UpkeepPlanner::VisitAggregate(LogicalPlan& plan) {
  if (LogicalPlan* sessions = FindSessionsUnder(plan)) return PlanSessions(plan, *sessions);
  LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
  LogicalPlan& input = plan.inputs[0];
  Rows rows = Visit(input);
  // Windows that it only regroups need not wait for the watermark.
  const auto is_same_window = [&](const BoundExpression& key) {
    const std::optional<TimeLineage> time = TraceTime(key, rows.times);
    return time && time->grids == rows.times[rows.window_column].grids;
  };
  if ((rows.windows != nullptr && !makes_stream_ && rows.windows->kind != Upkeep::Kind::kSessions &&
       std::ranges::any_of(aggregate.keys, is_same_window)) ||
      (rows.sliding && aggregate.hop) || AsksTheTime(plan))
    return Hold(input, std::move(rows), "an aggregate asks now() of each row");
  if (!rows.flow) return {};
  if (!rows.sliding) return PlanWindows(plan, rows);

  aggregate.keys.insert(aggregate.keys.begin(), rows.sliding_time);
  plan.made.insert(plan.made.begin(), context_.NewColumn("slice"));
  plan.types.insert(plan.types.begin(), Type::kNumber);
  Upkeep& totals = Mark(plan, Upkeep::Kind::kSlidingTotals);
  totals.sliding = *rows.sliding;
  totals.sources = std::move(rows.sliding_sources);
  return makes_stream_ ? GiveUp("its rows leave again as time goes on") : Rows();
}

// It goes by the shortest window among its keys.
UpkeepPlanner::Rows UpkeepPlanner::PlanWindows(LogicalPlan& plan, const Rows& input) {
  const LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
  std::optional<TimeLineage> window;
  for (size_t i = 0; i < (aggregate.hop ? 1 : aggregate.keys.size()); ++i) {
    std::optional<TimeLineage> time = TraceTime(aggregate.keys[i], input.times);
    if (!time || !IsNumberOrDate(aggregate.keys[i].type) ||
        (time->grids == 0 && !(makes_stream_ && time->is_time)) ||
        (window && window->length <= time->length))
      continue;
    window = std::move(time);
    MoveToFront(plan, i);
  }
  Upkeep& upkeep = Mark(plan, window ? Upkeep::Kind::kListedWindows : Upkeep::Kind::kTotals);
  if (!window || window->sources.empty()) {
    return makes_stream_ ? GiveUp(
                               "its groups are not windows of a stream's own time, as those of "
                               "tumble() are, so a later row can change any of them")
                         : Rows();
  }
  upkeep.kind = Upkeep::Kind::kClosingWindows;
  upkeep.sources = window->sources;
  upkeep.frontier = window->frontier;

  Rows rows{
      .flow = true, .has_previews = true, .windows = plan.upkeep, .window_column = plan.made[0]};
  for (size_t i = 0; i < aggregate.keys.size(); ++i) {
    std::optional<TimeLineage> time = TraceTime(aggregate.keys[i], input.times);
    if (!time || (i > 0 && !AreEdgesOfOneWindow(time->frontier, window->frontier))) continue;
    time->linear.reset();
    if (aggregate.hop)
      time->frontier = BoundExpression::Arithmetic('-', std::move(time->frontier),
                                                   BoundExpression::Number(aggregate.hop->size));
    rows.times[plan.made[i]] = *std::move(time);
  }
  return rows;
}

// The aggregate finds the sessions itself, so no row is held. A row that a filter drops still
// belongs to its session, so the filter moves into the aggregate's states.
UpkeepPlanner::Rows UpkeepPlanner::PlanSessions(LogicalPlan& plan, LogicalPlan& over_plan) {
  const LogicalOver over = *over_plan.As<LogicalOver>();
  const Rows input = Visit(over_plan.inputs[0]);
  if (!input.flow || input.windows != nullptr || input.sliding) {
    Hold(over_plan.inputs[0], input, kSessionObstacle);
    return {};
  }
  const auto edge = [&](OverKind kind, std::string name) {
    const auto found = std::ranges::find(over.functions, kind, &LogicalOver::Function::kind);
    return found != over.functions.end() ? over_plan.made[found - over.functions.begin()]
                                         : context_.NewColumn(std::move(name));
  };
  const uint32_t start = edge(OverKind::kSessionFirst, "window_start");
  const uint32_t last = edge(OverKind::kSessionLast, "last_time");
  const BoundExpression time = BoundExpression::Column(over_plan.types[0], over.order[0].column);
  std::optional<TimeLineage> lineage = TraceTime(time, input.times);
  BetweenSessions between{{start, last}};
  if (!lineage || !lineage->linear || input.has_previews || AsksTheTime(plan) ||
      !between.Take(plan.inputs[0]))
    return GiveUp(kSessionObstacle);

  LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
  LogicalPlan sessions{LogicalAggregate{{time}, aggregate.states, aggregate.outputs}, {time.type}};
  sessions.made = {start};
  LogicalAggregate& own = *sessions.As<LogicalAggregate>();
  ColumnSet ungrouped(over.partition.begin(), over.partition.end());
  for (size_t i = 0; i < plan.made.size(); ++i) {
    if (i < aggregate.keys.size() && ReadsAny(aggregate.keys[i], between.edges)) {
      if (!ReadsOnly(aggregate.keys[i], between.edges)) return GiveUp(kSessionObstacle);
      AddToProject(between.above, aggregate.keys[i], plan.made[i]);
      continue;
    }
    if (i < aggregate.keys.size()) {
      const BoundExpression& key = own.keys.emplace_back(aggregate.keys[i]);
      if (!key.is_column() || ungrouped.erase(key.column) == 0) return GiveUp(kSessionObstacle);
    }
    sessions.made.push_back(plan.made[i]);
    sessions.types.push_back(plan.types[i]);
  }

  const uint32_t passed = context_.NewColumn("rows");
  if (!between.conditions.empty())
    AddOutput(sessions, {std::string(kRowCountState)}, {}, Type::kNumber, passed);
  bool needs_edges = false;
  for (LogicalAggregate::State& state : own.states) {
    BoundExpressions conditions = between.conditions;
    if (state.filter) conditions.push_back(*state.filter);
    if (!conditions.empty()) state.filter = AllOf(std::move(conditions));
    needs_edges |= state.filter && ReadsAny(*state.filter, between.edges);
    for (const BoundExpression& each : state.arguments)
      needs_edges |= ReadsAny(each, between.edges);
  }
  if (needs_edges || !ungrouped.empty() ||
      std::ranges::none_of(aggregate.keys,
                           [&](const auto& key) { return between.TellsSessionsApart(key); }))
    return GiveUp(kSessionObstacle);
  AddOutput(sessions, {"bounds", {time}}, {Finalizer::Kind::kMax}, time.type, last);

  Upkeep& upkeep = Mark(sessions, Upkeep::Kind::kSessions);
  upkeep.sources = lineage->sources;
  upkeep.time = *lineage->linear;
  upkeep.gap = over.functions[0].gap;
  Rows rows{.flow = true, .has_previews = true, .windows = sessions.upkeep, .window_column = start};
  lineage->Delay(upkeep.gap / upkeep.time.scale);
  rows.times[last] = *std::move(lineage);

  sessions.inputs = std::move(plan.inputs);
  if (!between.conditions.empty()) {
    StackFilter({BoundExpression::Compare(Comparison::kGreater,
                                          BoundExpression::Column(Type::kNumber, passed),
                                          BoundExpression::Number(0))},
                sessions);
  }
  plan = std::move(between.above);
  plan.inputs.push_back(std::move(sessions));
  TraceColumns(plan, rows.times);
  return rows;
}

}  // namespace millrace::sql
