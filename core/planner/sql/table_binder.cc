// What FROM can have, other than the functions of table_functions.cc.

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/planner/optimizer/passes.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/query_binder.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

Relation BindScan(Context& context, size_t index) {
  const TableInfo& info = context.catalog.tables[index].info;
  const auto& listed = info.listed;
  const Schema& schema = info.schema;
  Relation relation(context);
  relation.plan.op = LogicalScan{static_cast<uint32_t>(index)};
  relation.plan.rows = static_cast<double>(info.rows);
  context.CountOperator();
  if (context.uses != nullptr) (*context.uses)[index].is_read = true;
  std::vector<Scope::Column> columns;
  for (size_t i = 0; i < schema.size(); ++i) {
    const std::string& name = schema.names()[i];
    Value value{relation.AddColumn(schema.types()[i], name),
                SqlType::OfColumn(schema.types()[i], schema.trait(i), info.is_inferred)};
    context.SetOrigin(value.bound.column,
                      {index, name, schema.trait(i) == Schema::Trait::kDayAndMonth});
    if (info.time_column == i)
      relation.scope.time = {value.bound,
                             value.type.is_epoch() ? SqlType::kTimestampTz : value.type};
    if (value.type.is_epoch()) value.bound = InOwnUnit(context, value);
    columns.push_back({.name = name, .value = std::move(value), .is_listed = !listed});
  }
  for (const std::string& name : listed.value_or(std::vector<std::string>())) {
    const std::optional<size_t> place = schema.Find(name);
    if (!place || std::exchange(columns[*place].is_listed, true)) continue;
    relation.scope.columns.push_back(columns[*place]);
  }
  for (Scope::Column& column : columns) {
    if (!listed || !column.is_listed) relation.scope.columns.push_back(std::move(column));
  }
  if (schema.is_open()) relation.scope.open.push_back({"", index, schema.size()});
  return relation;
}

void RenameColumns(Context& context, const TableReference& table, Scope& scope) {
  const std::vector<std::string>& names = table.column_aliases;
  if (names.empty()) return;
  WantAllColumns(context, scope);
  if (names.size() > scope.columns.size())
    context.Mistake(table.offset, "there are more names than the ", scope.columns.size(),
                    " columns");
  for (size_t i = 0; i < std::min(names.size(), scope.columns.size()); ++i) {
    context.Need(scope.columns[i].value, {});
    scope.columns[i].name = names[i];
  }
}

Relation BindSubqueryAsTable(Context& context, const TableReference& table,
                             const NamedQueries& named) {
  Relation relation = BindQuery(context, *table.query, named);
  relation.ApplyLimit();
  MakeNamesUnique(relation.scope);
  return relation;
}

Relation BindNamedTable(Context& context, const TableReference& table, const NamedQueries& named) {
  std::vector<std::string> known = context.catalog.other_names;
  for (const NamedQueries* level = &named; level != nullptr; level = level->outer) {
    for (size_t i = level->own.size(); i-- > 0;) {
      const TableReference& query = level->own[i];
      if (!absl::EqualsIgnoreCase(known.emplace_back(query.alias), table.name)) continue;
      Relation relation = BindSubqueryAsTable(context, query, {level->own.first(i), level->outer});
      RenameColumns(context, query, relation.scope);
      return relation;
    }
  }
  const std::vector<Catalog::Table>& tables = context.catalog.tables;
  auto found = std::ranges::find(tables, table.name, &Catalog::Table::name);
  if (found == tables.end())
    found = std::ranges::find_if(tables, [&](const Catalog::Table& each) {
      return absl::EqualsIgnoreCase(each.name, table.name);
    });
  if (found != tables.end()) return BindScan(context, found - tables.begin());
  context.Mistake(table.offset, "unknown table ", Quoted(table.name),
                  table.is_source ? ", and only the command line reads files and addresses" : "",
                  known.empty() ? "; nothing has been given a name" : Suggest(table.name, known));
  return Relation(context);
}

class JoinBinder {
 public:
  JoinBinder(Context& context, const TableReference& join, const NamedQueries& named)
      : context_(context),
        join_(join),
        named_(named),
        left_(BindTable(context, join.inputs[0], named)),
        right_(BindTable(context, join.inputs[1], named)) {}

  Relation Bind() && {
    left_.ApplyOrder();
    right_.ApplyOrder();
    for (const Scope::Column& column : right_.scope.columns | std::views::take(1)) {
      if (!column.table.empty() &&
          std::ranges::count(left_.scope.columns, column.table, &Scope::Column::table) > 0)
        context_.Mistake(join_.inputs[1].offset, Quoted(column.table),
                         " is in FROM twice; give one of them another name with AS");
    }
    const Scope left_scope = left_.scope;
    for (const Expression& name : join_.arguments) BindUsing(name);
    left_.scope.Append(std::move(right_.scope));
    if (join_.on) BindOn(*join_.on);
    if (!context_.ok()) return Relation(context_);

    if (join_.is_as_of) TakeAsOfConditions();
    constexpr LogicalJoin::Kind kKinds[] = {LogicalJoin::Kind::kInner, LogicalJoin::Kind::kLeft,
                                            LogicalJoin::Kind::kRight, LogicalJoin::Kind::kFull,
                                            LogicalJoin::Kind::kSemi,  LogicalJoin::Kind::kAnti};
    op_.kind = kKinds[static_cast<size_t>(join_.join)];
    if (join_.join >= JoinKind::kSemi) left_.scope = left_scope;
    left_.Stack(std::move(op_));
    left_.plan.inputs.push_back(std::move(right_.plan));
    return std::move(left_);
  }

 private:
  // The two columns become one, in the place of the left's. With ASOF, the last is the time.
  void BindUsing(const Expression& name) {
    if (name.SimpleName().empty())
      return void(context_.Mistake(name.offset, "USING takes names of columns"));
    const Value left = ExpressionBinder(context_, left_.scope, named_).Bind(name);
    const Value right = ExpressionBinder(context_, right_.scope, named_).Bind(name);
    const bool is_time = join_.is_as_of && &name == &join_.arguments.back();
    op_.conditions.push_back(Compare(context_,
                                     is_time ? Comparison::kGreaterOrEqual : Comparison::kEqual,
                                     left, right, name.offset)
                                 .bound);
    Value joined = join_.join == JoinKind::kRight ? right : left;
    if (join_.join == JoinKind::kFull)
      joined = CallScalar(context_, "coalesce", {left, right}, name.offset);

    const auto has_name = [&](const Scope::Column& each) {
      return !each.needs_table && absl::EqualsIgnoreCase(each.name, name.SimpleName());
    };
    std::vector<Scope::Column>& columns = left_.scope.columns;
    for (Scope::Column& column : right_.scope.columns) column.needs_table |= has_name(column);
    const auto place = std::ranges::find_if(columns, has_name);
    if (place == columns.end()) return;
    place->needs_table = true;
    columns.insert(place, {.name = place->name, .value = std::move(joined)});
  }

  // A subquery is joined to the side that has what it needs.
  void BindOn(const Expression& syntax) {
    ExpressionBinder binder(context_, left_.scope, named_);
    const Value condition = AsCondition(context_, binder.Bind(syntax));
    binder.CheckPlace(condition, "ON");
    binder.ProvideToEither(condition, left_, right_);
    SplitConjuncts(condition.bound, op_.conditions);
  }

  void TakeAsOfConditions() {
    op_.is_as_of = true;
    const ColumnSet left = ColumnsGivenBy(left_.plan);
    const ColumnSet right = ColumnsGivenBy(right_.plan);
    bool has_nulls = false;  // A column with no type has been taken for a constant.
    for (const BoundExpression& condition : std::exchange(op_.conditions, {})) {
      std::optional<LogicalJoin::Predicate> sides = SidesOf(condition, left, right);
      if (condition.is_null() ||
          std::ranges::any_of(condition.operands, &BoundExpression::is_null)) {
        has_nulls = true;
      } else if (!sides || sides->left.is_constant() || sides->right.is_constant()) {
        context_.Refuse(join_.offset,
                        "in an ASOF JOIN, a condition that does not compare its two sides",
                        "filter in a subquery, or in WHERE");
      } else {
        (sides->comparison == Comparison::kEqual ? op_.keys : op_.bounds)
            .push_back(*std::move(sides));
      }
    }
    if (has_nulls) {
      op_ = {.conditions = {NullOf(SqlType::kBoolean, 0).bound}};
    } else if (op_.bounds.size() != 1) {
      context_.Mistake(join_.offset,
                       "an ASOF JOIN needs exactly one inequality, such as a.t >= b.t");
    } else if (const Type type = op_.bounds[0].left.type;
               IsString(type) || type == Type::kHugeInt) {
      context_.Refuse(join_.offset, "an ASOF JOIN by text or by a HUGEINT", "add a CAST");
    }
  }

  Context& context_;
  const TableReference& join_;
  const NamedQueries& named_;
  Relation left_;
  Relation right_;
  LogicalJoin op_;
};

// As DuckDB has it, a file goes by its name without folder or extension.
std::string DefaultAlias(const TableReference& table) {
  if (table.kind == TableReference::Kind::kFunction)
    return table.inputs[0].alias.empty() ? DefaultAlias(table.inputs[0]) : table.inputs[0].alias;
  if (!table.is_source) return table.name;
  const std::string file = table.name.substr(table.name.rfind('/') + 1);
  return file.substr(0, file.find('.'));
}

Relation BindUnaliased(Context& context, const TableReference& table, const NamedQueries& named) {
  switch (table.kind) {
    case TableReference::Kind::kName: return BindNamedTable(context, table, named);
    case TableReference::Kind::kQuery: return BindSubqueryAsTable(context, table, named);
    case TableReference::Kind::kJoin: return JoinBinder(context, table, named).Bind();
    default: return BindTableFunction(context, table, named);
  }
}

}  // namespace

Relation BindTable(Context& context, const TableReference& table, const NamedQueries& named) {
  const Context::Descent descent(context, table.offset);
  if (!context.ok()) return Relation(context);
  Relation relation = BindUnaliased(context, table, named);
  if (table.kind == TableReference::Kind::kJoin && table.alias.empty()) return relation;
  Scope& scope = relation.scope;
  std::erase_if(scope.columns, [](const Scope::Column& column) { return column.needs_table; });
  RenameColumns(context, table, scope);
  const std::string alias = table.alias.empty() ? DefaultAlias(table) : table.alias;
  for (Scope::Column& column : scope.columns) column.table = alias;
  for (Scope::OpenTable& open : scope.open) open.alias = alias;
  scope.aliases = {alias};
  return relation;
}

}  // namespace millrace::sql
