#include "core/planner/live/upkeep_planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/planner/optimizer/passes.h"

namespace millrace::sql {
namespace {

constexpr std::string_view kClockObstacle =
    "now() is asked of each row, other than as in WHERE t > now() - INTERVAL '1 minute'";

bool IsLag(const LogicalOver::Function& function) {
  return function.kind == LogicalOver::Function::Kind::kShift && function.count < 0 &&
         !function.ignores_nulls;
}

}  // namespace

bool AsksTheTime(const LogicalPlan& plan) {
  bool asks = false;
  LogicalPlan::Operator op = plan.op;
  ForEachExpression(op, [&](const BoundExpression& expression) {
    asks |= expression.Contains(BoundExpression::Kind::kNow);
  });
  return asks;
}

std::string UpkeepPlanner::Plan(LogicalPlan& root) {
  const Rows rows = VisitSort(root, /*is_root=*/true);
  if (makes_stream_ && rows.sliding) GiveUp("its rows leave again as time goes on");
  if (makes_stream_ && !rows.flow) GiveUp("it does not read a stream that only grows");
  return obstacle_;
}

UpkeepPlanner::Rows UpkeepPlanner::GiveUp(std::string_view obstacle) {
  if (obstacle_.empty()) obstacle_ = obstacle;
  return {};
}

Upkeep& UpkeepPlanner::Mark(LogicalPlan& plan, Upkeep::Kind kind) {
  return *(plan.upkeep = std::make_shared<Upkeep>(Upkeep{kind}));
}

Upkeep& UpkeepPlanner::StackHolder(LogicalPlan& plan, Upkeep::Kind kind, LogicalSort sort) {
  plan.Stack(std::move(sort), {});
  return Mark(plan, kind);
}

BoundExpression UpkeepPlanner::StackColumn(LogicalPlan& plan, BoundExpression value,
                                           std::string name) {
  if (value.is_column()) return value;
  const Type type = value.type;
  plan.Stack(LogicalProject{Operands(std::move(value))}, {type});
  plan.made = {context_.NewColumn(std::move(name))};
  return BoundExpression::Column(type, plan.made[0]);
}

UpkeepPlanner::Rows UpkeepPlanner::Hold(LogicalPlan& plan, Rows rows, std::string_view obstacle) {
  using enum Upkeep::Kind;
  if (!rows.flow) return rows;
  if (makes_stream_ || (!rows.sliding && rows.windows == nullptr)) return GiveUp(obstacle);
  if (rows.sliding) {
    Upkeep& holder = StackHolder(plan, kSlidingRows, {{{rows.sliding_time.column}}});
    holder.sliding = *rows.sliding;
    holder.sources = std::move(rows.sliding_sources);
  } else if (rows.windows->kind == kSessions) {
    StackHolder(plan, kRowsOfWindows, {{{rows.window_column}}});
  } else {
    rows.windows->kind = kListedWindows;
  }
  return {};
}

UpkeepPlanner::Rows UpkeepPlanner::Visit(LogicalPlan& plan) {
  if (plan.As<LogicalScan>() != nullptr) return VisitScan(plan);
  if (plan.As<LogicalProject>() != nullptr) return VisitProject(plan);
  if (plan.As<LogicalFilter>() != nullptr) return VisitFilter(plan);
  if (plan.As<LogicalAggregate>() != nullptr) return VisitAggregate(plan);
  if (plan.As<LogicalSort>() != nullptr) return VisitSort(plan, /*is_root=*/false);
  if (plan.As<LogicalJoin>() != nullptr) return VisitJoin(plan);
  if (plan.As<LogicalOver>() != nullptr) return VisitOver(plan);
  if (plan.As<LogicalUnion>() != nullptr) return VisitUnion(plan);
  return {};
}

UpkeepPlanner::Rows UpkeepPlanner::VisitScan(const LogicalPlan& plan) const {
  const uint32_t table = plan.As<LogicalScan>()->table;
  const TableInfo& info = context_.catalog.tables[table].info;
  Rows rows{.flow = info.key.empty()};
  for (uint32_t i = 0; i < plan.made.size() && rows.flow; ++i) {
    const Type type = plan.types[i];
    if (plan.made[i] == kUnusedColumn || (!IsNumberOrDate(type) && type != Type::kInteger))
      continue;
    rows.times[plan.made[i]] =
        TimeLineage::OfSource({table, i}, BoundExpression::Column(type, plan.made[i]),
                              type == Type::kDate || info.time_column == i);
  }
  return rows;
}

UpkeepPlanner::Rows UpkeepPlanner::VisitProject(LogicalPlan& plan) {
  Rows rows = Visit(plan.inputs[0]);
  if (AsksTheTime(plan)) return Hold(plan.inputs[0], std::move(rows), kClockObstacle);
  if (rows.flow) TraceColumns(plan, rows.times);
  return rows;
}

UpkeepPlanner::Rows UpkeepPlanner::VisitFilter(LogicalPlan& plan) {
  LogicalPlan& input = plan.inputs[0];
  BoundExpression& condition = plan.As<LogicalFilter>()->condition;
  Rows rows = Visit(input);
  if (!rows.flow) return rows;
  if (rows.windows != nullptr && AsksTheTime(plan))
    return Hold(input, std::move(rows), kClockObstacle);

  BoundExpressions parts;
  SplitConjuncts(std::move(condition), parts);
  std::erase_if(parts, [&](const BoundExpression& part) { return TakeSliding(part, rows); });
  plan.Unstack();
  const auto is_recent = [](const BoundExpression& part) { return part.name == kRecentCondition; };
  if (std::ranges::any_of(parts, is_recent)) return GiveUp("it has two stretches of recent time");
  StackFilter(std::move(parts), plan);
  if (rows.sliding && rows.sliding->oldest.distance == -kInfinity && rows.sliding->by_clock())
    return GiveUp(kClockObstacle);
  if (rows.sliding) rows.sliding_time = StackColumn(plan, std::move(rows.sliding_time), "time");

  LogicalPlan& filter = plan.As<LogicalProject>() != nullptr ? plan.inputs[0] : plan;
  return AsksTheTime(filter) ? GiveUp(kClockObstacle) : rows;
}

// Returns whether `condition` has become part of what the rows' holder applies.
bool UpkeepPlanner::TakeSliding(const BoundExpression& condition, Rows& rows) const {
  if (condition.name == kRecentCondition) {
    const std::optional<TimeLineage> time = TraceTime(condition.operands[0], rows.times);
    if (rows.sliding || !time || !time->linear) return false;
    const auto index = static_cast<size_t>(condition.operands[1].value.number);
    rows.sliding = {time->sources[0].table, *time->linear, context_.recent_slicings[index]};
    rows.sliding_time = condition.operands[0];
    rows.sliding_sources = time->sources;
    return true;
  }
  if (condition.kind != BoundExpression::Kind::kComparison) return false;
  const bool is_mirrored = condition.operands[0].Contains(BoundExpression::Kind::kNow);
  const BoundExpression& time = condition.operands[is_mirrored ? 1 : 0];
  const std::optional<LinearForm> edge = FindLinearForm(condition.operands[is_mirrored ? 0 : 1]);
  const Comparison comparison = is_mirrored ? Mirrored(condition.comparison) : condition.comparison;
  if (!edge || edge->variable->is_column() || edge->linear.scale != 1 ||
      edge->linear.offset != std::floor(std::clamp(edge->linear.offset, -kMaxTime, kMaxTime)) ||
      comparison == Comparison::kEqual || time.Contains(BoundExpression::Kind::kNow) ||
      !IsNumberOrDate(time.type) ||
      (rows.sliding && (!rows.sliding->by_clock() || rows.sliding_time != time)))
    return false;

  Sliding sliding = rows.sliding.value_or(Sliding());
  Sliding::Edge& bound = comparison > Comparison::kEqual ? sliding.oldest : sliding.newest;
  if (std::isfinite(bound.distance)) return false;
  bound = {edge->linear.offset, Holds(comparison, std::strong_ordering::equal)};
  rows.sliding = sliding;
  rows.sliding_time = time;
  rows.sliding_sources = TraceTime(time, rows.times).value_or(TimeLineage()).sources;
  return true;
}

UpkeepPlanner::Rows UpkeepPlanner::VisitSort(LogicalPlan& plan, bool is_root) {
  LogicalPlan& input = plan.inputs[0];
  const LogicalSort& sort = *plan.As<LogicalSort>();
  Rows rows = Visit(input);
  const bool has_limit = sort.cuts_rows();
  // Windows that are passed on come in the order of their times.
  if (!rows.flow || (!has_limit && (is_root ? makes_stream_ : rows.windows != nullptr)))
    return rows;
  if (makes_stream_ || rows.windows != nullptr || rows.sliding || (!is_root && !has_limit))
    return Hold(input, std::move(rows), "a later row can change its ORDER BY or LIMIT");
  if (sort.limit == kNoLimit) {
    if (!is_root) return GiveUp("an OFFSET without a LIMIT would hold every row");
    StackHolder(input, Upkeep::Kind::kAllRows, {});
  } else {
    StackHolder(input, Upkeep::Kind::kTopRows,
                {sort.keys, sort.limit + std::min(sort.offset, kNoLimit - sort.limit)});
  }
  return {};
}

// A column follows time if it does so alike in every input.
UpkeepPlanner::Rows UpkeepPlanner::VisitUnion(LogicalPlan& plan) {
  std::vector<Rows> inputs;
  inputs.reserve(plan.inputs.size());
  for (LogicalPlan& input : plan.inputs) inputs.push_back(Visit(input));
  const auto flows_on = [&](const Rows& each) {
    return each.flow && !each.sliding && (each.windows == nullptr || makes_stream_);
  };
  if (!std::ranges::all_of(inputs, flows_on)) {
    for (size_t i = 0; i < inputs.size(); ++i)
      Hold(plan.inputs[i], std::move(inputs[i]), "UNION ALL mixes a stream with rows that change");
    return {};
  }
  Rows rows{.flow = true, .has_previews = std::ranges::any_of(inputs, &Rows::has_previews)};
  const auto& columns = plan.As<LogicalUnion>()->columns;
  for (size_t i = 0; i < plan.made.size(); ++i) {
    std::optional<TimeLineage> all;
    for (size_t input = 0; input < inputs.size() && (input == 0 || all); ++input) {
      const auto own = inputs[input].times.find(columns[input][i]);
      if (own == inputs[input].times.end() || (all && own->second.frontier != all->frontier)) {
        all.reset();
      } else if (all) {
        std::ranges::copy(own->second.sources, std::back_inserter(all->sources));
      } else {
        all = own->second;
        all->linear.reset();
      }
    }
    if (all) rows.times[plan.made[i]] = *std::move(all);
  }
  return rows;
}

UpkeepPlanner::Rows UpkeepPlanner::VisitOver(LogicalPlan& plan) {
  LogicalPlan& input = plan.inputs[0];
  const LogicalOver& over = *plan.As<LogicalOver>();
  Rows rows = Visit(input);
  const bool is_plain = rows.flow && rows.windows == nullptr && !rows.sliding;
  if (is_plain && !makes_stream_ && over.most_ranks != kNoLimit) {
    LogicalSort top{.limit = over.most_ranks};
    for (const uint32_t column : over.partition) top.keys.push_back({column});
    std::ranges::copy(over.order, std::back_inserter(top.keys));
    std::ranges::copy(over.tie_breakers, std::back_inserter(top.keys));
    Upkeep& holder = StackHolder(input, Upkeep::Kind::kTopRows, std::move(top));
    holder.partition_keys = over.partition.size();
    if (over.functions[0].kind == LogicalOver::Function::Kind::kRank) {
      if (over.order.empty()) return GiveUp("rank() has no ORDER BY");
      holder.tied_keys = over.order.size();
    }
    return {};
  }
  if (rows.flow && !rows.sliding && std::ranges::all_of(over.functions, IsLag)) {
    const auto time = over.order.empty() || over.order[0].descending
                          ? rows.times.end()
                          : rows.times.find(over.order[0].column);
    const bool has_time = time != rows.times.end();
    // Each partition's windows close in the order of their times.
    if (makes_stream_ && rows.windows != nullptr && has_time && time->second.grids > 0 &&
        over.order.size() == 1) {
      Mark(plan, Upkeep::Kind::kLag);
      return rows;
    }
    if (is_plain && !rows.has_previews && over.tie_breakers.size() == 1 &&
        (over.order.empty() || (has_time && time->second.is_time && time->second.linear))) {
      Upkeep& lag = Mark(plan, Upkeep::Kind::kLag);
      if (has_time) lag.sources = time->second.sources;
      return rows;
    }
  }
  return Hold(input, std::move(rows),
              "a window function would hold every row. Only lag() in the order of time is kept up, "
              "and in a view the first few by row_number() or rank()");
}

}  // namespace millrace::sql
