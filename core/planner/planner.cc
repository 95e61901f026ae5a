#include "core/planner/planner.h"

#include <set>
#include <utility>

#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"
#include "core/planner/aggregate_binder.h"
#include "core/planner/optimizer/optimizer.h"

namespace millrace {
namespace {

void StackProject(LogicalProject project, LogicalPlan& plan) {
  std::vector<Type> types = plan.types;
  for (const BoundExpression& column : project.columns) types.push_back(column.type);
  plan.Stack(std::move(project), std::move(types));
}

absl::StatusOr<LogicalPlan> PlanFilteredScan(const QuerySpec& spec, const Schema& schema,
                                             const FunctionCatalog& functions) {
  LogicalPlan plan{LogicalScan(), schema.types()};
  BoundExpression all{BoundExpression::Kind::kAll, Type::kBool};
  for (const auto& [where, parameters] : spec.filters) {
    MR_ASSIGN_OR_RETURN(all.operands.emplace_back(),
                        BindCondition(where, schema, {functions, parameters, spec.zone}));
  }
  if (!all.operands.empty()) plan.Stack(LogicalFilter{std::move(all)}, plan.types);
  return plan;
}

absl::StatusOr<std::vector<SortKey>> BindSortKeys(std::span<const std::string> names,
                                                  const Schema& schema) {
  std::vector<SortKey> keys;
  for (const std::string_view name : names) {
    const bool descending = name.starts_with('-') && !schema.Find(name);
    if (schema.is_open() && !schema.Find(name.substr(descending))) continue;
    MR_ASSIGN_OR_RETURN(const size_t column, schema.Require(name.substr(descending), "sort"));
    if (schema.trait(column) == Schema::Trait::kDayAndMonth)
      return BadInput(Quoted(schema.names()[column]), " cannot be sorted: ", kNeedsPattern);
    keys.push_back({static_cast<uint32_t>(column), descending});
  }
  return keys;
}

QueryPlan Conclude(LogicalSort sort, const Schema& output, const TimeZone& zone, LogicalPlan plan) {
  plan.Stack(std::move(sort), output.types());
  Optimize(plan);
  return {std::move(plan), output.names(), zone};
}

// A computed column hides any field of its name.
absl::StatusOr<QueryPlan> PlanRows(const QuerySpec& spec, const Schema& input,
                                   const FunctionCatalog& functions, LogicalPlan plan) {
  const auto is_hidden = [&](const std::string& name) {
    return std::ranges::count(spec.computed, name, &NamedText::name) > 0;
  };
  Schema schema;
  schema.SetOpen(input.is_open());
  for (size_t i = 0; i < input.size(); ++i) {
    const std::string& name = input.names()[i];
    MR_RETURN_IF_ERROR(schema.Add(is_hidden(name) ? name + " as given" : name, input.types()[i]));
    schema.SetTrait(i, input.trait(i));
  }
  LogicalProject project;
  for (const auto& [name, text] : spec.computed) {
    MR_ASSIGN_OR_RETURN(project.columns.emplace_back(),
                        BindExpression(text, input, {functions, spec.parameters, spec.zone}));
    MR_RETURN_IF_ERROR(schema.Add(name, project.columns.back().type));
  }
  StackProject(std::move(project), plan);

  LogicalSort sort{.limit = spec.modifiers.limit};
  Schema output;
  for (const std::string& name : spec.select.empty() ? schema.names() : spec.select) {
    MR_ASSIGN_OR_RETURN(const size_t column, schema.Require(name, "select"));
    MR_RETURN_IF_ERROR(output.Add(name, schema.types()[column]));
    sort.columns.push_back(static_cast<uint32_t>(column));
  }
  MR_ASSIGN_OR_RETURN(sort.keys, BindSortKeys(spec.modifiers.sort, schema));
  return Conclude(std::move(sort), output, spec.zone, std::move(plan));
}

absl::Status BindGroups(const QuerySpec& spec, const FunctionCatalog& functions,
                        AggregateBinder& binder) {
  const BindContext context{functions, spec.parameters, spec.zone};
  for (const NamedText& key : spec.keys) MR_RETURN_IF_ERROR(binder.AddKey(key, context));
  for (const NamedText& aggregate : spec.aggregates)
    MR_RETURN_IF_ERROR(binder.AddAggregate(aggregate, context));
  return absl::OkStatus();
}

// All that lies above a grouping. The first `keys` visible columns break ties.
absl::StatusOr<QueryPlan> PlanOverGroups(AggregateBinder::Bound groups, size_t keys,
                                         const ResultModifiers& modifiers, const TimeZone& zone,
                                         LogicalPlan plan) {
  StackProject(std::move(groups.project), plan);
  if (groups.having) plan.Stack(LogicalFilter{*std::move(groups.having)}, plan.types);
  LogicalSort sort{.limit = modifiers.limit, .columns = groups.columns};
  MR_ASSIGN_OR_RETURN(sort.keys, BindSortKeys(modifiers.sort, groups.visible));
  for (uint32_t key = 0; key < keys; ++key) sort.keys.push_back({key});
  for (SortKey& key : sort.keys) key.column = groups.columns[key.column];
  return Conclude(std::move(sort), groups.visible, zone, std::move(plan));
}

// The grouping's columns are its keys, then its outputs, and then those projected from them.
std::vector<LogicalWindow::Named> NameStates(const AggregateBinder::Bound& groups) {
  const auto& outputs = groups.aggregate.outputs;
  std::vector<std::set<uint32_t>> behind(groups.aggregate_types.size() - outputs.size());
  for (const LogicalAggregate::Output& output : outputs) behind.push_back({output.state});
  for (const BoundExpression& projected : groups.project.columns) {
    std::set<uint32_t> states;
    projected.ForEachPart([&](const BoundExpression& part) {
      if (part.is_column()) states.insert(behind[part.column].begin(), behind[part.column].end());
    });
    behind.push_back(std::move(states));
  }
  std::vector<LogicalWindow::Named> names;
  for (size_t i = 0; i < groups.columns.size(); ++i) {
    const std::set<uint32_t>& states = behind[groups.columns[i]];
    if (!states.empty())
      names.push_back({groups.visible.names()[i], {states.begin(), states.end()}});
  }
  return names;
}

Json Overridden(Json parameters, const Json& overrides) {
  if (parameters.is_null()) return overrides;
  for (size_t i = 0; i < overrides.keys().size(); ++i)
    parameters.Add(overrides.keys()[i], overrides.items()[i]);
  return parameters;
}

}  // namespace

absl::StatusOr<QueryPlan> PlanQuery(const QuerySpec& spec, const TableInfo& table,
                                    const FunctionCatalog& functions) {
  MR_ASSIGN_OR_RETURN(LogicalPlan plan, PlanFilteredScan(spec, table.schema, functions));
  if (!spec.groups()) return PlanRows(spec, table.schema, functions, std::move(plan));

  AggregateBinder binder(table.schema, table.time_column, std::nullopt);
  MR_RETURN_IF_ERROR(BindGroups(spec, functions, binder));
  if (spec.modifiers.having)
    MR_RETURN_IF_ERROR(
        binder.AddHaving(*spec.modifiers.having, {functions, spec.parameters, spec.zone}));
  AggregateBinder::Bound groups = std::move(binder).Finish();
  plan.Stack(std::move(groups.aggregate), groups.aggregate_types);
  return PlanOverGroups(std::move(groups), spec.keys.size(), spec.modifiers, spec.zone,
                        std::move(plan));
}

absl::StatusOr<QueryPlan> PlanReading(const WindowSpec& window, const ReadSpec& read,
                                      const TableInfo& table, const FunctionCatalog& functions) {
  if (window.slicing.running() && (read.slices.series || read.slices.complete)) {
    return BadOption(
        "a running total has no slices for 'series' or 'complete'; give the window 'every' and "
        "'last'");
  }
  std::optional<size_t> time = table.time_column;
  if (window.time_column) {
    MR_ASSIGN_OR_RETURN(time, table.schema.RequireTime(*window.time_column));
  }
  MR_ASSIGN_OR_RETURN(LogicalPlan plan, PlanFilteredScan(window.query, table.schema, functions));

  AggregateBinder binder(table.schema, time, time ? table.schema.types()[*time] : Type::kDate);
  if (read.slices.series) MR_RETURN_IF_ERROR(binder.ShowSliceStart(read.time_name));
  MR_RETURN_IF_ERROR(BindGroups(window.query, functions, binder));
  if (read.modifiers.having) {
    const Json parameters = Overridden(window.query.parameters, read.parameters);
    MR_RETURN_IF_ERROR(binder.AddHaving(
        *read.modifiers.having, {functions, parameters, window.query.zone, /*has_clock=*/true}));
  }
  AggregateBinder::Bound groups = std::move(binder).Finish();
  const bool asks_the_time = groups.having && groups.having->Contains(BoundExpression::Kind::kNow);
  std::vector<LogicalWindow::Named> names = NameStates(groups);
  plan.Stack(LogicalWindow{std::move(groups.aggregate), time, window.slicing, window.idle,
                           window.max_groups, read.slices, std::move(names), asks_the_time},
             groups.aggregate_types);

  const size_t keys = window.query.keys.size() + read.slices.series;
  MR_ASSIGN_OR_RETURN(QueryPlan whole, PlanOverGroups(std::move(groups), keys, read.modifiers,
                                                      window.query.zone, std::move(plan)));
  whole.follows_clock =
      asks_the_time || (window.idle ? *window.idle != kInfinity : !window.slicing.running());
  return whole;
}

absl::StatusOr<QueryPlan> PlanSnapshot(const SnapshotSpec& spec, const TableInfo& table,
                                       const FunctionCatalog& functions) {
  Schema schema = table.schema;
  LogicalProject project;
  for (const auto& [name, text] : spec.columns) {
    MR_ASSIGN_OR_RETURN(project.columns.emplace_back(),
                        BindExpression(text, schema, {functions, spec.parameters, spec.zone}));
    MR_RETURN_IF_ERROR(schema.Add(name, project.columns.back().type));
  }
  LogicalPlan plan{LogicalScan(), table.schema.types()};
  StackProject(std::move(project), plan);
  return QueryPlan{std::move(plan), schema.names()};
}

}  // namespace millrace
