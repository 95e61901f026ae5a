#include "core/planner/sql/sql_planner.h"

#include <algorithm>
#include <utility>

#include "core/planner/optimizer/optimizer.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/explain.h"
#include "core/planner/sql/query_binder.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

QueryPlan PlanOfTexts(std::vector<std::string> names, LogicalValues values) {
  const std::vector<Type> types(names.size(), Type::kText);
  LogicalSort all{.columns = FirstColumns(names.size())};
  LogicalPlan plan{std::move(values), types};
  plan.Stack(std::move(all), types);
  return {std::move(plan), std::move(names)};
}

QueryPlan Describe(const Scope& result) {
  LogicalValues values;
  for (const Scope::Column& column : result.columns) {
    const SqlType type = column.value.is(SqlType::kNull) ? SqlType::kVarchar : column.value.type;
    values.rows.push_back(
        {{.text = column.name}, {.text = std::string(type.name())}, {.text = "YES"}, {}, {}, {}});
  }
  return PlanOfTexts({"column_name", "column_type", "null", "key", "default", "extra"},
                     std::move(values));
}

Relation BindResult(Context& context, const Statement& statement) {
  Relation result = BindQuery(context, statement.query, {});
  WantAllColumns(context, result.scope);
  MakeNamesUnique(result.scope);
  return result;
}

}  // namespace

absl::StatusOr<BoundStatement> BindStatement(Context& context, const Statement& statement,
                                             bool keeps_epochs) {
  Relation result = BindResult(context, statement);
  MR_RETURN_IF_ERROR(context.status());
  LogicalSort sort = result.TakeSort();
  BoundStatement bound;
  for (Scope::Column& column : result.scope.columns) {
    Value& value = column.value;
    Schema::Trait& trait = bound.traits.emplace_back();
    if (value.is(SqlType::kNull)) trait = Schema::Trait::kUntyped;
    if (keeps_epochs && value.type.is_epoch()) {
      trait = value.type.written;
      value = AsTime(context, std::move(value));
    }
    BoundExpression shown = AsResult(context, std::move(value)).bound;
    bound.types.push_back(shown.type);
    sort.columns.push_back(result.Compute(std::move(shown), column.name));
    bound.names.push_back(std::move(column.name));
  }
  if (bound.names.empty()) sort.limit = 0;
  result.Stack(std::move(sort));
  MR_RETURN_IF_ERROR(context.status());
  bound.plan = std::move(result.plan);
  Rewrite(bound.plan, [&] { return context.NewColumn("shift"); }, context.SparedColumns());
  return bound;
}

absl::StatusOr<QueryPlan> Plan(const Statement& statement, const SqlSpec& spec,
                               const Catalog& catalog, double now,
                               const FunctionCatalog& functions) {
  Context context(spec, catalog, now, functions, nullptr);
  if (statement.kind == Statement::Kind::kDescribe) {
    const Relation result = BindResult(context, statement);
    MR_RETURN_IF_ERROR(context.status());
    return Describe(result.scope);
  }
  MR_ASSIGN_OR_RETURN(BoundStatement bound, BindStatement(context, statement));
  LogicalPlan& plan = bound.plan;
  Optimize(plan);
  if (statement.kind == Statement::Kind::kExplain) {
    LogicalValues lines;
    for (std::string& line : Explain(context, plan))
      lines.rows.push_back({{.text = std::move(line)}});
    return PlanOfTexts({"plan"}, std::move(lines));
  }
  ResolveColumns(plan);
  return QueryPlan{std::move(plan), std::move(bound.names), spec.zone};
}

// It is bound once to find the fields that are yet to come, and again to find what is asked of
// them.
absl::StatusOr<std::vector<TableUse>> FindTableUses(const Statement& statement, const SqlSpec& spec,
                                                    Catalog catalog,
                                                    const FunctionCatalog& functions) {
  std::vector<TableUse> tables;
  for (int round = 0; round < 2; ++round) {
    for (size_t i = 0; i < tables.size(); ++i) {
      Schema& schema = catalog.tables[i].info.schema;
      for (const NameUse& use : tables[i].uses) {
        if (schema.Add(use.name, Type::kCategory).ok())
          schema.SetTrait(schema.size() - 1, Schema::Trait::kUntyped);
      }
    }
    tables.resize(catalog.tables.size());
    for (TableUse& table : tables) table.uses.clear();
    Context context(spec, catalog, 0, functions, &tables);
    BindResult(context, statement);
    MR_RETURN_IF_ERROR(context.status());
  }
  return tables;
}

std::vector<FunctionInfo> ListFunctions(const FunctionCatalog& functions) {
  std::vector<FunctionInfo> list;
  ListScalars(list);
  ListAggregates(list);
  ListWindowFunctions(list);
  list.push_back({"tumble", "table", "table, time, interval"});
  list.push_back({"hop", "table", "table, time, interval, interval"});
  list.push_back({"session", "table", "table, time, interval, any?"});
  list.push_back({"recent", "table", "table, time, interval, interval?"});
  for (const std::string& name : functions.Names()) {
    if (std::ranges::count(list, name, &FunctionInfo::older_name) == 0)
      list.push_back(
          {"", functions.FindScalar(name) != nullptr ? "scalar" : "aggregate", "", name});
  }
  return list;
}

}  // namespace millrace::sql
