// How joins are kept up: with constant rows, by looking up a key, as of a time, and by an interval.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/planner/live/upkeep_planner.h"
#include "core/planner/optimizer/passes.h"

namespace millrace::sql {
namespace {

using Joining = LogicalJoin::Kind;

constexpr std::string_view kJoinObstacle =
    "a join would hold every row of a stream. Those that are kept up are on a keyed stream's whole "
    "key (cast the other side to its type), "
    "ASOF, and within an interval, by columns that are dates or a stream's timeColumn";

// What lies under any filters and projections. Null if one of those asks the time.
const LogicalPlan* SourceOf(const LogicalPlan& plan) {
  if (plan.As<LogicalFilter>() == nullptr && plan.As<LogicalProject>() == nullptr) return &plan;
  return AsksTheTime(plan) ? nullptr : SourceOf(plan.inputs[0]);
}

// A time that was written as a number is compared in its own unit.
bool IsColumnOf(const LogicalPlan& scan, uint32_t column, const BoundExpression& value) {
  const std::optional<LinearForm> form = FindLinearForm(value);
  return form && form->linear == Linear() &&
         *form->variable == BoundExpression::Column(scan.types[column], scan.made[column]);
}

void ExchangeSides(LogicalPlan& plan) {
  LogicalJoin& join = *plan.As<LogicalJoin>();
  if (join.kind == Joining::kRight) join.kind = Joining::kLeft;
  std::swap(plan.inputs[0], plan.inputs[1]);
  for (auto* predicates : {&join.keys, &join.bounds}) {
    for (LogicalJoin::Predicate& each : *predicates)
      each = {std::move(each.right), Mirrored(each.comparison), std::move(each.left)};
  }
}

// A bound between the two streams' own times.
struct TimeBound {
  TimeLineage left;
  TimeLineage right;
  double distance = 0;  // Where its sides are equal, the right time is this much later.
};

std::optional<TimeBound> FindTimeBound(const LogicalJoin::Predicate& bound,
                                       const TimeLineages& of_left, const TimeLineages& of_right) {
  const std::optional<TimeLineage> left = TraceTime(bound.left, of_left);
  const std::optional<TimeLineage> right = TraceTime(bound.right, of_right);
  if (!left || !right || !left->is_time || !right->is_time || !left->linear || !right->linear ||
      left->linear->scale != right->linear->scale)
    return std::nullopt;
  return TimeBound{*left, *right,
                   (left->linear->offset - right->linear->offset) / left->linear->scale};
}

void GoBy(const TimeBound& times, LogicalPlan& plan) {
  std::vector<LogicalJoin::Predicate>& bounds = plan.As<LogicalJoin>()->bounds;
  bounds = {{times.left.source_column, bounds[0].comparison, times.right.source_column}};
  plan.upkeep->sources = {times.left.sources[0], times.right.sources[0]};
}

}  // namespace

UpkeepPlanner::Rows UpkeepPlanner::VisitJoin(LogicalPlan& plan) {
  const LogicalJoin& join = *plan.As<LogicalJoin>();
  Rows sides[] = {Visit(plan.inputs[0]), Visit(plan.inputs[1])};
  auto& [left, right] = sides;
  for (size_t i = 0; i < 2; ++i) {
    if (sides[i].windows != nullptr && !makes_stream_)
      sides[i] = Hold(plan.inputs[i], std::move(sides[i]), "");
  }
  if (right.flow && (join.kind == Joining::kRight ||
                     (join.kind == Joining::kInner && !join.is_as_of && !left.flow))) {
    ExchangeSides(plan);
    std::swap(left, right);
  }
  if (left.flow && !join.tracks_right() && !AsksTheTime(plan)) {
    const LogicalPlan* source = SourceOf(plan.inputs[1]);
    if (source != nullptr && source->As<LogicalValues>() != nullptr) {
      Mark(plan, Upkeep::Kind::kConstantJoin);
      return left;
    }
    const auto can_keep_up = [&] {
      if (!right.flow) return !join.is_as_of && PlanLookup(plan);
      return join.is_as_of ? PlanAsOf(plan, left, right) : PlanInterval(plan, left, right);
    };
    if (join.kind <= Joining::kLeft && can_keep_up()) return left;
    if (join.kind <= Joining::kLeft && !join.is_as_of) NoteWantedKey(plan, 1);
    if (join.kind == Joining::kInner && !join.is_as_of) NoteWantedKey(plan, 0);
  }
  for (size_t i = 0; i < 2; ++i) Hold(plan.inputs[i], std::move(sides[i]), kJoinObstacle);
  return {};
}

void UpkeepPlanner::NoteWantedKey(const LogicalPlan& plan, size_t side) {
  const LogicalPlan* scan = SourceOf(plan.inputs[side]);
  if (scan == nullptr || scan->As<LogicalScan>() == nullptr) return;
  std::vector<uint32_t> key;
  for (uint32_t column = 0; column < scan->made.size(); ++column) {
    const auto is_on_column = [&](const LogicalJoin::Predicate& each) {
      return IsColumnOf(*scan, column, side == 0 ? each.left : each.right);
    };
    if (std::ranges::any_of(plan.As<LogicalJoin>()->keys, is_on_column)) key.push_back(column);
  }
  if (!key.empty()) wanted_keys_[scan->As<LogicalScan>()->table] = std::move(key);
}

bool UpkeepPlanner::PlanLookup(LogicalPlan& plan) const {
  const LogicalPlan* scan = SourceOf(plan.inputs[1]);
  if (scan == nullptr || scan->As<LogicalScan>() == nullptr) return false;
  LogicalJoin& join = *plan.As<LogicalJoin>();
  std::vector<LogicalJoin::Predicate> others = join.keys;
  std::vector<LogicalJoin::Predicate> keys;
  for (const uint32_t column : context_.catalog.tables[scan->As<LogicalScan>()->table].info.key) {
    const auto found = std::ranges::find_if(others, [&](const LogicalJoin::Predicate& each) {
      return IsColumnOf(*scan, column, each.right);
    });
    if (found == others.end()) return false;
    keys.push_back({found->left, Comparison::kEqual,
                    BoundExpression::Column(scan->types[column], scan->made[column])});
    others.erase(found);
  }
  for (LogicalJoin::Predicate& other : others)
    join.conditions.push_back(BoundExpression::Compare(Comparison::kEqual, std::move(other.left),
                                                       std::move(other.right)));
  join.keys = std::move(keys);
  join.bounds.clear();
  Mark(plan, Upkeep::Kind::kLookupJoin);
  return true;
}

bool UpkeepPlanner::PlanAsOf(LogicalPlan& plan, const Rows& left, const Rows& right) {
  const LogicalJoin::Predicate& bound = plan.As<LogicalJoin>()->bounds[0];
  const std::optional<TimeBound> times = FindTimeBound(bound, left.times, right.times);
  if (!times || times->distance != 0 || bound.comparison < Comparison::kEqual || right.sliding)
    return false;
  Mark(plan, Upkeep::Kind::kAsOfJoin);
  GoBy(*times, plan);
  return true;
}

// The join's conditions still decide, so the interval need only be wide enough.
bool UpkeepPlanner::PlanInterval(LogicalPlan& plan, Rows& left, Rows right) {
  const LogicalJoin& join = *plan.As<LogicalJoin>();
  std::optional<TimeBound> times;
  Bounds interval{-kInfinity, kInfinity};
  for (const LogicalJoin::Predicate& bound : join.bounds) {
    const std::optional<TimeBound> found = FindTimeBound(bound, left.times, right.times);
    if (!found || (times && (found->left.source_column != times->left.source_column ||
                             found->right.source_column != times->right.source_column)))
      continue;
    times = found;
    const double rounding = found->left.linear->scale == 1 ? 0 : 1;
    if (bound.comparison < Comparison::kEqual) {
      interval.min = std::max(interval.min, found->distance - rounding);
    } else {
      interval.max = std::min(interval.max, found->distance + rounding);
    }
  }
  const bool is_inner = join.kind == Joining::kInner;
  if (!std::isfinite(interval.max - interval.min) || (right.sliding && (left.sliding || !is_inner)))
    return false;
  Mark(plan, Upkeep::Kind::kIntervalJoin).interval = interval;
  GoBy(*times, plan);

  for (auto& [column, time] : left.times) time.Delay(std::max(interval.max, 0.0));
  for (auto& [column, time] : right.times) time.Delay(std::max(-interval.min, 0.0));
  if (is_inner) left.times.merge(right.times);
  left.has_previews = !is_inner;
  if (right.sliding) {
    left.sliding = right.sliding;
    left.sliding_time = std::move(right.sliding_time);
    left.sliding_sources = std::move(right.sliding_sources);
  }
  return true;
}

}  // namespace millrace::sql
