#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/planner/sql/sql_planner.h"
#include "native/cli/commands/input_run.h"

namespace millrace {

// A table of `millrace sql`. Its first rows are read twice before the query starts: for the names
// of its fields, and then for the types of those that the query uses.
class SqlSource {
 public:
  using List = std::vector<std::unique_ptr<SqlSource>>;

  // Those that the statement names. Each of `options.sources` is NAME=SOURCE. `liveness` is for a
  // view, and for those of its tables that are not just files.
  static absl::StatusOr<List> OpenAll(const sql::Statement& statement, const SqlSpec& spec,
                                      const QueryOptions& options,
                                      std::optional<Liveness> liveness = {});

  // Reads their first rows.
  static absl::Status FindColumns(const List& sources, const sql::Statement& statement,
                                  const SqlSpec& spec, const QueryOptions& options,
                                  Input::Patience patience);

  // More options of its stream, which must come before that.
  void SetStreamOptions(Json options) { stream_options_ = std::move(options); }

  // Changes how later readings keep its rows.
  void Respecify(absl::FunctionRef<void(StreamSpec&)> change);

  // With the types that it has been found to have, or with those of `info`.
  absl::StatusOr<sql::Catalog::Table> Describe() const;
  sql::Catalog::Table Describe(TableInfo info) const;

  const std::string& name() const { return name_; }
  const InputPlan& plan() const { return plan_; }
  InputRun& run() { return *run_; }
  OpenInput& open() { return *open_; }
  bool is_finite() const { return std::ranges::all_of(open_->addresses(), &Address::IsFile); }

 private:
  SqlSource(std::string name, QueryOptions options, std::unique_ptr<OpenInput> open);

  absl::Status ReadFirstRows(const InputPlan& plan);

  // Its columns have no types. One such as #file is among them if `query` names it.
  absl::StatusOr<sql::Catalog::Table> FindNames(Input::Patience patience, std::string_view query);

  // `columns` are those of --column that are for this table.
  absl::Status FindTypes(const sql::TableUse& use, const SqlSpec& spec,
                         std::vector<std::string> columns);

  std::string name_;
  QueryOptions options_;
  Json stream_options_ = Json::Object();
  Typing typing_ = Typing::kFinite;
  InputPlan of_names_;  // The input is split by its options throughout.
  InputPlan plan_;
  std::vector<StreamSpecPtr> earlier_specs_;  // The input may still refer to them.
  std::unique_ptr<OpenInput> open_;
  Spool spool_;
  std::optional<InputRun> run_;
  uint64_t rows_ = 0;  // An estimate.
};

}  // namespace millrace
