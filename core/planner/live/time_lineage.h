// Which columns of a plan follow a stream's time, and how.

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/planner/live/live_plan.h"

namespace millrace {

// An expression that is a multiple of one column or of now(), plus a constant.
struct LinearForm {
  const BoundExpression* variable = nullptr;
  Linear linear;
};

// The multiple is above zero.
std::optional<LinearForm> FindLinearForm(const BoundExpression& expression);

// A column that never falls as a stream's time rises. Any numeric column may prove to be one.
struct TimeLineage {
  static TimeLineage OfSource(TimeSource source, const BoundExpression& column, bool is_time);

  // For rows that can come out this long after the watermark has passed their time.
  void Delay(double ms);

  std::vector<TimeSource> sources;  // Empty for windows of a time that is worked out otherwise.

  // The least that it can yet be, over a column that has the watermark.
  BoundExpression frontier;

  bool is_time = false;  // Its source is a date, or the stream's time column.

  // Both are set while it is linear in its source, and rows can be had in that one's order.
  std::optional<Linear> linear;
  BoundExpression source_column;

  int grids = 0;  // The times that it has been cut into windows, the last of which have `length`.
  double length = 0;
};

// By column number.
using TimeLineages = std::map<uint32_t, TimeLineage>;

std::optional<TimeLineage> TraceTime(const BoundExpression& expression,
                                     const TimeLineages& columns);

// Adds those that a projection makes.
void TraceColumns(const LogicalPlan& project, TimeLineages& columns);

}  // namespace millrace
