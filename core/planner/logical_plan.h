// The one form that every question takes once it is bound: a tree of relational operators.
// It is immutable, and goes to workers as bytes.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/planner/catalog.h"
#include "core/planner/query_spec.h"
#include "core/vector/schema.h"

namespace millrace {

// How the workers' partial results of an operator come together.
enum class Exchange : uint8_t {
  kNone,  // All its input is on the worker that ends up with the result.
  kToOne,
  kByHash,  // Each worker finishes the groups whose keys fall to it.
  kToAll,
};

// The rows of a stream, a snapshot or a file: one of those that the plan is run on.
struct LogicalScan {
  uint32_t table = 0;
};

struct LogicalValues {
  std::vector<std::vector<Constant>> rows;
  MR_FIELDS(rows)
};

struct LogicalFilter {
  BoundExpression condition;
  MR_FIELDS(condition)
};

// Appends columns to those of its input, or to the `kept` ones. Each may use those before it.
struct LogicalProject {
  BoundExpressions columns;
  std::optional<std::vector<uint32_t>> kept;
  MR_FIELDS(columns, kept)
};

// Gives the keys and then the outputs, for each group. With no keys it gives exactly one row.
struct LogicalAggregate {
  // Several outputs may read one state: sum(x) and mean(x) do.
  struct State {
    std::string tag;
    BoundExpressions arguments;
    std::optional<BoundExpression> filter;
    bool needs_order = false;  // Its result can depend on the order of the rows.
    friend bool operator==(const State&, const State&) = default;
    MR_FIELDS(tag, arguments, filter, needs_order)
  };

  struct Output {
    uint32_t state = 0;
    Finalizer finalizer;
    bool per_second = false;
    // If it is set, `state` has distinct values, and what is read is a state of this tag over them.
    std::string over_distinct;
    friend bool operator==(const Output&, const Output&) = default;
    MR_FIELDS(state, finalizer, per_second, over_distinct)
  };

  // Windows of `size` that start every `slide`.
  struct Hop {
    double slide = 0;
    double size = 0;
  };

  BoundExpressions keys;
  std::vector<State> states;
  std::vector<Output> outputs;
  // With this the first key is the start of a slice, and each slice's groups are merged into every
  // window that holds it. The key is then that window's start.
  std::optional<Hop> hop;
  MR_FIELDS(keys, states, outputs, hop)
};

// An aggregate that is kept up slice by slice as rows arrive. It gives the aggregate's columns
// after the start of their slice. Rows that a filter below it drops still move its time.
struct LogicalWindow {
  // One of the user's aggregates, and the states that it is worked out from.
  struct Named {
    std::string name;
    std::vector<uint32_t> states;
    MR_FIELDS(name, states)
  };

  LogicalAggregate aggregate;
  std::optional<uint32_t> time_column;  // Without one, time is arrival.
  Slicing slicing;
  std::optional<double> idle;  // As in WindowSpec.
  uint64_t max_groups = 0;
  SliceSelection selection;
  std::vector<Named> names;
  bool asks_the_time = false;  // The reading does, by now().
  bool spans_parts = false;    // It merges shares that each have a time of their own.
  MR_FIELDS(aggregate, time_column, slicing, idle, max_groups, selection, names, asks_the_time,
            spans_parts)
};

struct SortKey {
  friend bool operator==(const SortKey&, const SortKey&) = default;

  uint32_t column = 0;
  bool descending = false;
  bool nulls_first = false;
};

// Gives some columns of `limit` rows, after the first `offset`. Ties, and all rows if there are no
// keys, go by the order of the input.
struct LogicalSort {
  bool cuts_rows() const { return limit != kNoLimit || offset > 0; }

  std::vector<SortKey> keys;
  uint64_t limit = kNoLimit;
  std::vector<uint32_t> columns;
  uint64_t offset = 0;
  MR_FIELDS(keys, limit, columns, offset)
};

// The right input is built into an index, which the rows of the left then probe. It gives
// `left_columns`, `right_columns` and any mark, in the order of the left and then of the right.
struct LogicalJoin {
  enum class Kind : uint8_t {
    kInner,
    kLeft,
    kRight,
    kFull,
    kSemi,
    kAnti,
    kRightSemi,  // Those two with the sides exchanged.
    kRightAnti,
    kMark,    // Each left row, and whether it is IN the right: true, false or unknown.
    kSingle,  // As kLeft, for a right input that must not have more than one row.
  };

  // Each side is over its own input.
  struct Predicate {
    BoundExpression left;
    Comparison comparison = Comparison::kEqual;
    BoundExpression right;
    MR_FIELDS(left, comparison, right)
  };

  bool gives_pairs() const { return kind <= Kind::kFull || kind == Kind::kSingle; }
  bool gives_unmatched_left() const {
    return kind == Kind::kLeft || kind == Kind::kFull || kind == Kind::kAnti || kind >= Kind::kMark;
  }
  // Then it ends with some right rows on their own, once all of the left has been seen.
  bool tracks_right() const {
    return kind == Kind::kRight || kind == Kind::kFull || kind == Kind::kRightSemi ||
           kind == Kind::kRightAnti;
  }

  Kind kind = Kind::kInner;
  bool is_as_of = false;  // Only the right row that is nearest by the one bound matches.
  std::vector<Predicate> keys;
  std::vector<Predicate> bounds;  // They narrow the search, and but for ASOF are conditions too.
  BoundExpressions conditions;    // Over its own columns.
  std::vector<uint32_t> left_columns;
  std::vector<uint32_t> right_columns;
  MR_FIELDS(kind, is_as_of, keys, bounds, conditions, left_columns, right_columns)
};

// Window functions that share an order. It gives `columns` of its input and then their results, in
// no particular order. All its other column numbers are among `columns`.
struct LogicalOver {
  // Where a frame starts or ends.
  struct Edge {
    enum class Kind : uint8_t {
      kUnbounded,
      kRows,   // `rows` after the current one.
      kPeers,  // With those that tie with it.
      kValue,  // Where the function's `range_key` reaches the current row's `column`.
    };

    Kind kind = Kind::kUnbounded;
    int64_t rows = 0;
    uint32_t column = 0;
  };

  struct Function {
    enum class Kind : uint8_t {
      kRowNumber,
      kRank,
      kDenseRank,
      kPercentRank,
      kCumulativeShare,
      kTile,   // Of `count`.
      kShift,  // The value `count` rows later, or else the second argument.
      kNth,    // The frame's `count`th value, or with -1 its last.
      kAggregate,
      kSessionFirst,  // The first or last time of a run with no pause of `gap`.
      kSessionLast,
    };

    Kind kind = Kind::kRowNumber;
    std::vector<uint32_t> arguments;
    int64_t count = 0;
    double gap = 0;
    bool ignores_nulls = false;
    std::string state;
    Finalizer finalizer;
    std::optional<uint32_t> filter;
    Edge start;
    Edge end;
    std::optional<SortKey> range_key;
    MR_FIELDS(kind, arguments, count, gap, ignores_nulls, state, finalizer, filter, start, end,
              range_key)
  };

  std::vector<uint32_t> columns;
  std::vector<uint32_t> partition;
  std::vector<SortKey> order;
  std::vector<SortKey> tie_breakers;  // These order peers, and leave no tie.
  std::vector<Function> functions;
  // If its one function is row_number() or rank(), rows that would have a greater one may be left
  // out.
  uint64_t most_ranks = kNoLimit;
  MR_FIELDS(columns, partition, order, tie_breakers, functions, most_ranks)
};

// The rows of each input in turn.
struct LogicalUnion {
  std::vector<std::vector<uint32_t>> columns;  // For each input.
  MR_FIELDS(columns)
};

// Gives each row once for each window that holds its time, with that window's start. The optimizer
// replaces it.
struct LogicalHop {
  BoundExpression time;
  LogicalAggregate::Hop hop;
  MR_FIELDS(time, hop)
};

struct Upkeep;

struct LogicalPlan {
  using Operator =
      std::variant<LogicalScan, LogicalFilter, LogicalProject, LogicalAggregate, LogicalWindow,
                   LogicalSort, LogicalValues, LogicalJoin, LogicalOver, LogicalUnion, LogicalHop>;

  // Becomes `top`, with what it was as the input of that.
  void Stack(Operator top, std::vector<Type> top_types);

  // Becomes its first input.
  void Unstack();

  template <typename Kind>
  Kind* As() {
    return std::get_if<Kind>(&op);
  }
  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&op);
  }

  // The topmost operator of a kind, or null.
  template <typename Kind>
  const LogicalPlan* Find() const {
    if (std::holds_alternative<Kind>(op)) return this;
    return inputs.empty() ? nullptr : inputs.front().Find<Kind>();
  }

  Operator op;
  std::vector<Type> types;  // Of the columns that it gives.
  std::vector<LogicalPlan> inputs;
  Exchange exchange = Exchange::kNone;
  MR_FIELDS(op, types, inputs, exchange)

  // While SQL is planned, operators can move freely, since each refers to a column by a number that
  // is the same throughout the plan. These are the numbers of those that it makes. `types` are then
  // theirs alone. Once columns are resolved, both are of all that it gives.
  std::vector<uint32_t> made;
  double rows = 0;                 // An estimate.
  std::shared_ptr<Upkeep> upkeep;  // In a view, whose plan never leaves its worker.
};

// A whole question.
struct QueryPlan {
  LogicalPlan root;
  std::vector<std::string> names;  // Of the root's columns.
  TimeZone zone;
  bool follows_clock = false;  // Its answer can change although no row has come.
  MR_FIELDS(root, names, zone, follows_clock)

  Schema MakeSchema() const;
};

}  // namespace millrace
