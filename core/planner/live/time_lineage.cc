#include "core/planner/live/time_lineage.h"

#include <algorithm>
#include <cmath>

#include "core/base/time/time_unit.h"

namespace millrace {
namespace {

using Node = BoundExpression::Kind;

bool HasOneVariable(const BoundExpression& node, size_t place = 0) {
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (i != place && (!node.operands[i].is_constant() || node.operands[i].is_null())) return false;
  }
  return place < node.operands.size();
}

std::optional<Linear> LinearArithmetic(const BoundExpression& node) {
  Linear linear;
  for (size_t i = 0; i < node.name.size(); ++i) {
    const char operation = node.name[i];
    const double by = node.operands[i + 1].value.number;
    if (operation == '+' || operation == '-') {
      linear.offset += operation == '+' ? by : -by;
    } else if (by > 0 && operation == '*') {
      linear = {linear.scale * by, linear.offset * by};
    } else if (by > 0 && operation == '/' && !IsInteger(node.type)) {
      linear = {linear.scale / by, linear.offset / by};
    } else {
      return std::nullopt;
    }
  }
  return std::isfinite(linear.offset) ? std::optional(linear) : std::nullopt;
}

// Of its first operand.
std::optional<Linear> LinearStep(const BoundExpression& node) {
  if (!HasOneVariable(node)) return std::nullopt;
  if (node.kind == Node::kCast) return Linear();
  if (node.kind == Node::kArithmetic) return LinearArithmetic(node);
  if (node.kind != Node::kCall) return std::nullopt;
  const auto constant = [&](size_t i) { return node.operands[i].value.number; };
  if (node.name == "epochMs") return Linear();
  if (node.name == "toTimestamp") return Linear{kSecondMs};
  // Microseconds are rounded, having been milliseconds.
  if (node.name == "round" && node.operands[0].kind == Node::kArithmetic &&
      node.operands[0].operands[0].type == Type::kDate)
    return Linear();
  if (node.name.starts_with("add to ") && node.zone.is_utc() && constant(1) == 0)
    return Linear{1, (constant(2) * kDayMs) + constant(3)};
  return std::nullopt;
}

// Seconds that are turned back into milliseconds must come to just what they were.
Linear Then(Linear first, Linear second) {
  const double scale = first.scale * second.scale;
  return {std::abs(scale - 1) < 1e-12 ? 1 : scale, second.At(first.offset)};
}

bool KeepsOrder(const BoundExpression& node) {
  return HasOneVariable(node) &&
         (node.name == "to clock" || node.name == "to instant" || node.name == "to first instant" ||
          node.name.starts_with("add to "));
}

// 0 unless it cuts time into windows.
double WindowLength(const BoundExpression& node) {
  if (node.name == "grid start") return node.operands[1].value.number;
  if (node.name != "dateTrunc") return 0;
  const Interval unit = Interval::Of(static_cast<TimeUnit>(node.operands[0].value.number));
  return (unit.months * kMeanMonthMs) + (unit.days * kDayMs) + unit.ms;
}

}  // namespace

std::optional<LinearForm> FindLinearForm(const BoundExpression& expression) {
  if (expression.is_column() || expression.kind == Node::kNow) return LinearForm{&expression};
  const std::optional<Linear> step = LinearStep(expression);
  std::optional<LinearForm> form = step ? FindLinearForm(expression.operands[0]) : std::nullopt;
  if (form) form->linear = Then(form->linear, *step);
  return form;
}

TimeLineage TimeLineage::OfSource(TimeSource source, const BoundExpression& column, bool is_time) {
  BoundExpression watermark = BoundExpression::Column(Type::kNumber, 0);
  if (IsInteger(column.type))
    watermark = BoundExpression::Unary(Node::kCast, Type::kInteger, std::move(watermark));
  return {{source}, std::move(watermark), is_time, Linear(), column};
}

void TimeLineage::Delay(double ms) {
  linear.reset();
  frontier.ForEachPart([&](BoundExpression& part) {
    if (part.is_column())
      part = BoundExpression::Arithmetic('-', part, BoundExpression::Number(ms));
  });
}

std::optional<TimeLineage> TraceTime(const BoundExpression& expression,
                                     const TimeLineages& columns) {
  if (expression.is_column()) {
    const auto found = columns.find(expression.column);
    return found == columns.end() ? std::nullopt : std::optional(found->second);
  }
  const std::optional<Linear> step = LinearStep(expression);
  const double length = WindowLength(expression);
  if (!step && length == 0 && !KeepsOrder(expression)) return std::nullopt;

  const size_t place = expression.name == "dateTrunc" ? 1 : 0;
  std::optional<TimeLineage> lineage = TraceTime(expression.operands[place], columns);
  if (!lineage && length == 0) return std::nullopt;
  if (!lineage) lineage.emplace();
  BoundExpression frontier = expression;
  frontier.operands[place] = std::move(lineage->frontier);
  lineage->frontier = std::move(frontier);
  lineage->linear =
      step && lineage->linear ? std::optional(Then(*lineage->linear, *step)) : std::nullopt;
  if (length > 0) {
    ++lineage->grids;
    lineage->length = length;
  }
  return lineage;
}

void TraceColumns(const LogicalPlan& project, TimeLineages& columns) {
  for (size_t i = 0; i < project.made.size(); ++i) {
    if (auto lineage = TraceTime(project.As<LogicalProject>()->columns[i], columns))
      columns[project.made[i]] = *std::move(lineage);
  }
}

}  // namespace millrace
