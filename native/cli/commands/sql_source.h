#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/planner/sql/sql_planner.h"
#include "native/cli/commands/input_run.h"

namespace millrace {

// A table of `millrace sql`. Its first rows are read twice before the query starts: for the names
// of its fields, and then for the types of those that the query uses.
class SqlSource {
 public:
  // Those that the statement names. Each of `options.sources` is NAME=SOURCE.
  static absl::StatusOr<std::vector<std::unique_ptr<SqlSource>>> OpenAll(
      const sql::Statement& statement, const SqlSpec& spec, const QueryOptions& options);

  // Its columns have no types.
  absl::StatusOr<sql::Catalog::Table> FindNames(Input::Patience patience);

  // `columns` are those of --column that are for this table.
  absl::Status FindTypes(const sql::TableUse& use, const SqlSpec& spec,
                         std::vector<std::string> columns);

  // With the types that it has been found to have, or with those of `info`.
  absl::StatusOr<sql::Catalog::Table> Describe() const;
  sql::Catalog::Table Describe(TableInfo info) const;

  const std::string& name() const { return name_; }
  const InputPlan& plan() const { return plan_; }
  InputRun& run() { return *run_; }

 private:
  SqlSource(std::string name, QueryOptions options, std::unique_ptr<OpenInput> open);

  absl::Status ReadFirstRows(const InputPlan& plan);

  std::string name_;
  QueryOptions options_;
  InputPlan of_names_;  // The input is split by its options throughout.
  InputPlan plan_;
  std::unique_ptr<OpenInput> open_;
  Spool spool_;
  std::optional<InputRun> run_;
  uint64_t rows_ = 0;  // An estimate.
};

}  // namespace millrace
