// A view's plan: the parts that are kept up as rows arrive, and what a reading makes of them.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/planner/logical_plan.h"
#include "core/planner/planner.h"
#include "core/storage/named_rows.h"

namespace millrace {

// A column of one of a view's streams.
struct TimeSource {
  friend bool operator==(const TimeSource&, const TimeSource&) = default;

  uint32_t table = 0;
  uint32_t column = 0;
};

// From a stream's time to the value of an expression.
struct Linear {
  friend bool operator==(const Linear&, const Linear&) = default;

  double At(double time) const { return (time * scale) + offset; }

  double scale = 1;
  double offset = 0;
};

// The stretch of time that rows must lie in, which moves on: that of recent(), or one by now().
struct Sliding {
  // `distance` after now(), and so usually negative.
  struct Edge {
    double distance = 0;
    bool is_inside = true;
  };

  bool by_clock() const { return !table.has_value(); }

  // For recent(): the stream whose time it follows.
  std::optional<uint32_t> table;
  Linear time;
  Slicing slicing;

  Edge oldest = {-kInfinity};
  Edge newest = {kInfinity};
};

// How an operator is kept up. Filters, projections and unions need no such word.
struct Upkeep {
  enum class Kind : uint8_t {
    // These pass rows on.
    kConstantJoin,
    kLookupJoin,  // Its keys are those of the keyed stream, in their order.
    kAsOfJoin,    // The one bound of these two has the streams' own times.
    kIntervalJoin,
    kLag,
    kSessions,        // An aggregate, whose first key is the time. It gives the session's start.
    kClosingWindows,  // An aggregate, whose first key is the window.

    // These aggregates hold what a reading starts from.
    kTotals,
    kListedWindows,
    kSlidingTotals,  // Its first key is the time, and it gives null for that.

    // So do these sorts, which give their rows in the order of their input.
    kAllRows,
    kTopRows,
    kRowsOfWindows,  // The one key of these two is the window or the time.
    kSlidingRows,
  };

  bool is_materialized() const { return kind >= Kind::kTotals; }

  Kind kind = Kind::kTotals;
  std::vector<TimeSource> sources;  // Of the times that it goes by.

  // The least that a window's key can yet be, over a column that has the watermark.
  BoundExpression frontier;

  Linear time;  // Of a session.
  double gap = 0;

  Bounds interval;  // Of the right time less the left.
  Sliding sliding;

  // The sort's limit holds for each set of rows that are equal in this many of its keys. Past it,
  // rows stay that tie with the last in the next `tied_keys`.
  size_t partition_keys = 0;
  size_t tied_keys = 0;
};

struct LivePlan {
  enum class Mode : uint8_t {
    kKeptUp,
    kRunAgain,
    kUndecided,  // Until its streams have the fields that it names, it holds all their rows.
  };

  // What it needs of one stream.
  struct Input {
    enum class Timing : uint8_t {
      kNone,
      kNewest,     // It needs to know the stream's time.
      kWatermark,  // And when a time has passed.
      kOrder,      // And to have the rows in order.
    };

    std::vector<uint32_t> columns;
    std::optional<uint32_t> time_column;
    Timing timing = Timing::kNone;
    double shortest_span = kInfinity;  // A row that is less far behind is in every recent().
  };

  // Of the columns that an operator of `parts` gives.
  NamedColumns ColumnsOf(const LogicalPlan& plan) const;

  // With the traits.
  Schema MakeResultSchema() const;

  Mode mode = Mode::kKeptUp;
  std::string obstacle;  // Why it is not kept up.
  std::map<uint32_t, std::vector<uint32_t>>
      wanted_keys;  // By stream: one that would let a join be.
  std::vector<Input> inputs;
  std::vector<LogicalPlan> parts;

  // Its tables are the streams, of which it scans only the keyed ones, and then the parts. For a
  // stream from a query there is one part, and only the names here matter.
  QueryPlan reading;

  std::vector<Schema::Trait> traits;    // Of the result's columns.
  std::vector<uint32_t> group_columns;  // Those that say what a row is about.
  double now_every = 0;                 // now() is a multiple of it, unless it is 0.
  std::vector<std::string> unseen_fields;
  Partitioning partitioning;  // Of a stream from a query.

  std::vector<std::string> explanation;
  NamedColumns all_columns;  // By the numbers in each operator's `made`, without their types.
};

}  // namespace millrace
