#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/planner/live/time_lineage.h"
#include "core/planner/sql/context.h"

namespace millrace::sql {

// Says how each operator of a rewritten plan is kept up, and reshapes those that need it.
//
// Rows _flow_ from a stream that is not keyed, through the operators that can pass each on, up to
// one that holds a result of bounded size. All above that is left to a reading.
class UpkeepPlanner {
 public:
  // With `makes_stream`, rows must flow all the way. `context` must outlive this.
  UpkeepPlanner(Context& context, bool makes_stream)
      : context_(context), makes_stream_(makes_stream) {}

  // Gives what keeps it from being kept up, if anything does. The plan is then of no use.
  std::string Plan(LogicalPlan& root);

  // As LivePlan has them.
  const std::map<uint32_t, std::vector<uint32_t>>& wanted_keys() const { return wanted_keys_; }

 private:
  // What is known of the rows that an operator gives.
  struct Rows {
    bool flow = false;
    TimeLineages times;
    // A reading must also see some that are not final, and so have not been passed on.
    bool has_previews = false;

    // The operator that made them, if they are windows which could as well be held as passed on.
    std::shared_ptr<Upkeep> windows;
    uint32_t window_column = 0;

    // A condition on `sliding_time`, which whatever holds them has yet to apply.
    std::optional<Sliding> sliding;
    BoundExpression sliding_time;
    std::vector<TimeSource> sliding_sources;
  };

  Rows GiveUp(std::string_view obstacle);
  static Upkeep& Mark(LogicalPlan& plan, Upkeep::Kind kind);
  static Upkeep& StackHolder(LogicalPlan& plan, Upkeep::Kind kind, LogicalSort sort);
  BoundExpression StackColumn(LogicalPlan& plan, BoundExpression value, std::string name);

  // Ends their flow, or gives up for that reason.
  Rows Hold(LogicalPlan& plan, Rows rows, std::string_view obstacle);

  Rows Visit(LogicalPlan& plan);
  Rows VisitScan(const LogicalPlan& plan) const;
  Rows VisitProject(LogicalPlan& plan);
  Rows VisitFilter(LogicalPlan& plan);
  bool TakeSliding(const BoundExpression& condition, Rows& rows) const;
  Rows VisitSort(LogicalPlan& plan, bool is_root);
  Rows VisitUnion(LogicalPlan& plan);
  Rows VisitOver(LogicalPlan& plan);

  // In aggregate_upkeep.cc.
  Rows VisitAggregate(LogicalPlan& plan);
  Rows PlanWindows(LogicalPlan& plan, const Rows& input);
  Rows PlanSessions(LogicalPlan& plan, LogicalPlan& over);

  // In join_upkeep.cc.
  Rows VisitJoin(LogicalPlan& plan);
  bool PlanLookup(LogicalPlan& plan) const;
  void NoteWantedKey(const LogicalPlan& plan, size_t side);
  static bool PlanAsOf(LogicalPlan& plan, const Rows& left, const Rows& right);
  static bool PlanInterval(LogicalPlan& plan, Rows& left, Rows right);

  Context& context_;
  const bool makes_stream_;
  std::string obstacle_;
  std::map<uint32_t, std::vector<uint32_t>> wanted_keys_;
};

// Whether the operator itself calls now().
bool AsksTheTime(const LogicalPlan& plan);

}  // namespace millrace::sql
