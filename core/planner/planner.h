// From what is asked to an optimised plan.

#pragma once

#include <optional>
#include <span>

#include "core/planner/logical_plan.h"

namespace millrace {

// How a cluster has dealt a stream's rows over its parts. With no parts, each has them all.
struct Partitioning {
  uint32_t parts = 0;
  std::optional<std::string> key;  // Rows that are equal in this column are in one part.
};

// The stream or snapshot that is asked.
struct TableInfo {
  Schema schema;
  std::optional<size_t> time_column;
  bool is_inferred = false;  // Its numbers may then have been written as integers.
  uint64_t rows = 0;         // For SQL: roughly how many it has.

  // For a view.
  std::vector<uint32_t> key;  // Empty unless it is a keyed stream.
  bool keeps_rows = true;
  bool awaits_first_record = false;

  Partitioning partitioning;

  // The columns that SQL's * stands for, if that is not all of them in order.
  std::optional<std::vector<std::string>> listed;
};

absl::StatusOr<QueryPlan> PlanQuery(const QuerySpec& spec, const TableInfo& table,
                                    const FunctionCatalog& functions);

// One reading of a window. All readings of one WindowSpec have the same LogicalWindow, but for its
// `selection`, and the same operators below it. Those are what is kept up.
absl::StatusOr<QueryPlan> PlanReading(const WindowSpec& window, const ReadSpec& read,
                                      const TableInfo& table, const FunctionCatalog& functions);

// Its root is a LogicalProject.
absl::StatusOr<QueryPlan> PlanSnapshot(const SnapshotSpec& spec, const TableInfo& table,
                                       const FunctionCatalog& functions);

}  // namespace millrace
