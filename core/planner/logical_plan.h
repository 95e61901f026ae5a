// The one form that every question takes once it is bound: a tree of relational operators.
// It is immutable, and goes to workers as bytes.

#pragma once

#include <cstdint>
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
  kToOne,
  kByHash,  // Each worker finishes the groups whose keys fall to it.
};

// The rows of a stream or snapshot.
struct LogicalScan {};

struct LogicalFilter {
  BoundExpression condition;
  MR_FIELDS(condition)
};

// Appends columns to those of its input. Each may use those before it.
struct LogicalProject {
  BoundExpressions columns;
  MR_FIELDS(columns)
};

// Gives the keys and then the outputs, for each group. With no keys it gives exactly one row.
struct LogicalAggregate {
  // Several outputs may read one state: sum(x) and mean(x) do.
  struct State {
    std::string tag;
    BoundExpressions arguments;
    MR_FIELDS(tag, arguments)
  };

  struct Output {
    uint32_t state = 0;
    Finalizer finalizer;
    bool per_second = false;
  };

  BoundExpressions keys;
  std::vector<State> states;
  std::vector<Output> outputs;
  Exchange exchange = Exchange::kToOne;
  MR_FIELDS(keys, states, outputs, exchange)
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
  MR_FIELDS(aggregate, time_column, slicing, idle, max_groups, selection, names, asks_the_time)
};

struct SortKey {
  uint32_t column = 0;
  bool descending = false;
};

// Gives some columns of the first `limit` rows. Ties, and all rows if there are no keys, go by
// the order of the input.
struct LogicalSort {
  std::vector<SortKey> keys;
  uint64_t limit = kNoLimit;
  std::vector<uint32_t> columns;
  MR_FIELDS(keys, limit, columns)
};

struct LogicalPlan {
  using Operator = std::variant<LogicalScan, LogicalFilter, LogicalProject, LogicalAggregate,
                                LogicalWindow, LogicalSort>;

  // The topmost operator of a kind, or null.
  template <typename Kind>
  const LogicalPlan* Find() const {
    if (std::holds_alternative<Kind>(op)) return this;
    return inputs.empty() ? nullptr : inputs.front().Find<Kind>();
  }

  Operator op;
  std::vector<Type> types;  // Of the columns that it gives.
  std::vector<LogicalPlan> inputs;
  MR_FIELDS(op, types, inputs)
};

// A whole question.
struct QueryPlan {
  LogicalPlan root;
  std::vector<std::string> names;  // Of the root's columns.
  bool follows_clock = false;      // Its answer can change although no row has come.
  MR_FIELDS(root, names, follows_clock)

  Schema MakeSchema() const;
};

}  // namespace millrace
