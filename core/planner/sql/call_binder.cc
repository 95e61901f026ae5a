// The part of ExpressionBinder that binds calls, and puts aggregates and windows in a plan.

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/planner/optimizer/passes.h"
#include "core/planner/sql/expression_binder.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

// Of DuckDB's, so that none is taken for a slip.
constexpr std::string_view kFunctionsLacked =
    "age array_agg ascii bar bit_and bit_or chr cube date_sub entropy even factorial format fsum "
    "gcd geomean grouping hash hex histogram isnan json json_extract kurtosis last_day lcm "
    "levenshtein list mad make_timestamp md5 mode percentile_cont percentile_disc printf product "
    "random range regexp_extract_all regr_slope reverse rollup row sha256 skewness split "
    "str_split string_split translate try typeof unnest uuid yearweek";

bool IsLacked(std::string_view name) {
  constexpr std::string_view kFamilies[] = {"array_", "json_", "list_", "map_", "regr_", "struct_"};
  return IsAmong(name, kFunctionsLacked) ||
         std::ranges::any_of(kFamilies,
                             [&](std::string_view start) { return name.starts_with(start); });
}

std::string ShortName(const Expression& call) { return Excerpt(ToString(call), 80); }

}  // namespace

std::vector<OrderKey> ExpressionBinder::BindOrder(std::span<const OrderItem> order) {
  std::vector<OrderKey> keys;
  for (const OrderItem& item : order)
    keys.push_back({Bind(item.expression), item.descending, item.nulls_first.value_or(false)});
  return keys;
}

Value ExpressionBinder::BindCall(const Expression& call) {
  const std::string& name = call.text;
  const CallClauses none;
  const CallClauses& clauses = call.clauses != nullptr ? *call.clauses : none;
  if (FindScalar(name) != nullptr) {
    if (call.clauses != nullptr)
      return context_.Mistake(call.offset, name, "() is not an aggregate or a window function");
    return CallScalar(context_, name, BindEach(call.operands), call.offset);
  }
  if (IsLacked(name))
    return context_.Refuse(call.offset, absl::StrCat("the function ", name, "()"));
  if (IsWindowFunction(name) && !clauses.over)
    return context_.Mistake(call.offset, name, "() needs OVER (…)");
  if (!IsWindowFunction(name) && !IsAggregate(name)) {
    std::vector<std::string> known;
    for (FunctionInfo& each : ListFunctions(context_.functions())) {
      if (!each.name.empty()) known.push_back(std::move(each.name));
    }
    const std::string* meant = FindMeant(name, known);
    return context_.Mistake(call.offset, "unknown function ", Quoted(name),
                            meant != nullptr ? Suggest(name, known)
                                             : "; millrace functions lists those that there are");
  }
  const bool was_in_aggregate = std::exchange(is_in_aggregate_, is_in_aggregate_ || !clauses.over);
  AggregateCall parts{name, call.offset, BindEach(call.operands), clauses.is_distinct,
                      BindOrder(clauses.order)};
  if (clauses.filter) parts.filter = Bind(*clauses.filter);
  is_in_aggregate_ = was_in_aggregate;
  return clauses.over ? BindWindowed(call, std::move(parts))
                      : BindAggregateCall(call, std::move(parts));
}

Value ExpressionBinder::BindAggregateCall(const Expression& call, AggregateCall parts) {
  if (call.clauses != nullptr && call.clauses->ignores_nulls)
    context_.Mistake(call.offset, "IGNORE NULLS is only for a window function");
  parts.time = scope_.time;
  if (parts.time && call.text == "increase") context_.Need(*parts.time, {Type::kDate});
  AggregateBinding binding = BindAggregate(context_, std::move(parts));
  for (const BoundExpression& argument : binding.state.arguments)
    CheckPlace({argument, {}, call.offset}, "an aggregate");
  if (binding.state.filter) CheckPlace({*binding.state.filter, {}, call.offset}, "FILTER");
  if (aggregate_columns_.size() == kMaxAggregates)
    context_.Fail(call.offset, LimitExceeded("there are more aggregates than the limit of 4,096"));
  if (!context_.ok()) return {};

  const auto place_of = [](auto& list, const auto& item) {
    const auto place = static_cast<uint32_t>(std::ranges::find(list, item) - list.begin());
    if (place == list.size()) list.push_back(item);
    return place;
  };
  binding.output.state = place_of(aggregate_.states, binding.state);
  uint32_t output = place_of(aggregate_.outputs, binding.output);
  const std::string name = ShortName(call);
  // Two that are alike only for want of a field will each look for its own totals.
  while (context_.awaits_fields() && output < aggregate_columns_.size() &&
         (aggregate_.outputs[output] != binding.output ||
          context_.column_names()[aggregate_columns_[output].column] != name))
    ++output;
  if (output == aggregate_.outputs.size()) aggregate_.outputs.push_back(binding.output);
  if (output == aggregate_columns_.size())
    aggregate_columns_.push_back(BoundExpression::Column(binding.stored, context_.NewColumn(name)));
  context_.written_columns.insert(aggregate_columns_[output].column);
  ++aggregate_calls_;
  return binding.ValueOf(context_, aggregate_columns_[output], call.offset);
}

// A window can add to one of the first `visible` that have names.
void ExpressionBinder::AddWindowParts(const WindowDefinition& definition, size_t visible,
                                      BoundWindow& window) {
  const Context::Descent descent(context_, definition.offset);
  if (!definition.base.empty() && context_.ok()) {
    const auto earlier = window_definitions_.first(visible);
    const auto base = std::ranges::find_if(earlier, [&](const WindowDefinition& each) {
      return absl::EqualsIgnoreCase(each.name, definition.base);
    });
    if (base == earlier.end())
      return void(context_.Mistake(definition.offset, "unknown window ", Quoted(definition.base)));
    AddWindowParts(*base, base - earlier.begin(), window);
  }
  if ((!definition.partition.empty() && !window.partition.empty()) ||
      (!definition.order.empty() && !window.order.empty()))
    context_.Mistake(definition.offset, "the window ", Quoted(definition.base),
                     " has this clause already");
  if (!definition.partition.empty()) window.partition = BindEach(definition.partition);
  if (!definition.order.empty()) window.order = BindOrder(definition.order);
  if (!definition.frame) return;
  window.frame = *definition.frame;
  window.start_distance = Bind(window.frame.start.distance);
  window.end_distance = Bind(window.frame.end.distance);
}

Value ExpressionBinder::BindWindowed(const Expression& call, AggregateCall parts) {
  ++aggregate_calls_;
  BoundWindow window;
  AddWindowParts(*call.clauses->over, window_definitions_.size(), window);
  WindowCall bound;
  Value value = BindWindowCall(context_, std::move(parts), call.clauses->ignores_nulls,
                               std::move(window), ShortName(call), bound);
  for (const BoundExpression& operand : bound.operands)
    CheckPlace({operand, {}, call.offset}, "another window function", /*allows_aggregates=*/true);
  if (windows_.size() == kMaxAggregates)
    context_.Fail(call.offset,
                  LimitExceeded("there are more window functions than the limit of 4,096"));
  windows_.push_back(std::move(bound));
  return value;
}

bool ExpressionBinder::IsWindowColumn(uint32_t column) const {
  return std::ranges::any_of(windows_,
                             [&](const WindowCall& call) { return call.result.column == column; });
}

bool ExpressionBinder::HasAggregateOrWindow(const BoundExpression& expression) const {
  bool has = false;
  expression.ForEachPart([&](const BoundExpression& part) {
    if (!part.is_column()) return;
    has |= IsWindowColumn(part.column) ||
           std::ranges::count(aggregate_columns_, part.column, &BoundExpression::column) > 0;
    if (const auto subquery = subqueries_.find(part.column); subquery != subqueries_.end()) {
      for (const LogicalJoin::Predicate& key : subquery->second.join.keys)
        has |= HasAggregateOrWindow(key.left);
    }
  });
  return has;
}

bool ExpressionBinder::ReadsRow(const BoundExpression& expression) const {
  return expression.ReadsAny([&](uint32_t column) {
    const auto subquery = subqueries_.find(column);
    return subquery == subqueries_.end() ||
           std::ranges::any_of(subquery->second.join.keys,
                               [&](const auto& key) { return ReadsRow(key.left); });
  });
}

void ExpressionBinder::CheckPlace(const Value& value, std::string_view place,
                                  bool allows_aggregates) {
  if (!context_.ok() || !HasAggregateOrWindow(value.bound)) return;
  ColumnSet columns;
  AddColumnsOf(value.bound, columns);
  if (std::ranges::any_of(columns, [&](uint32_t column) { return IsWindowColumn(column); }))
    context_.Mistake(value.offset, "a window function cannot be in ", place,
                     place == "WHERE" ? "; use QUALIFY" : "; use a subquery");
  if (!allows_aggregates)
    context_.Mistake(value.offset, "an aggregate cannot be in ", place,
                     place == "WHERE" ? "; use HAVING" : "");
}

void ExpressionBinder::SetKeys(BoundExpressions keys) { keys_ = std::move(keys); }

void ExpressionBinder::StackAggregate(Relation& relation) {
  aggregate_.keys = keys_.value_or(BoundExpressions());
  if (aggregate_.keys.empty() && aggregate_.outputs.empty())
    BindCall({Expression::Kind::kCall, 0, "count"});
  if (std::ranges::any_of(aggregate_.states, &LogicalAggregate::State::needs_order))
    relation.ApplyOrder();
  for (const BoundExpression& key : aggregate_.keys) Provide(key, relation);
  for (const LogicalAggregate::State& state : aggregate_.states) {
    for (const BoundExpression& argument : state.arguments) Provide(argument, relation);
    if (state.filter) Provide(*state.filter, relation);
  }
  relation.Stack(aggregate_);
  std::vector<SortKey> order;
  for (const BoundExpression& key : aggregate_.keys) {
    key_columns_.push_back(
        relation.AddColumn(key.type, key.is_column() ? context_.column_names()[key.column] : ""));
    order.push_back({key_columns_.back().column});
  }
  for (const BoundExpression& column : aggregate_columns_) relation.AddColumn(column);
  relation.Scatter(std::move(order));
  is_grouped_ = true;
}

void ExpressionBinder::Regroup(BoundExpression& expression, size_t offset) {
  if (!is_grouped_ || expression.is_constant()) return;
  if (const auto key = std::ranges::find(aggregate_.keys, expression);
      key != aggregate_.keys.end()) {
    expression = key_columns_[key - aggregate_.keys.begin()];
    return;
  }
  for (BoundExpression& operand : expression.operands) Regroup(operand, offset);
  const uint32_t column = expression.column;
  if (!expression.is_column() || subqueries_.contains(column) || HasAggregateOrWindow(expression))
    return;
  const std::string& name = context_.column_names()[column];
  const auto named = first_offsets_.find(column);
  context_.Mistake(named != first_offsets_.end() ? named->second : offset, Quoted(name),
                   " must be in GROUP BY, or inside an aggregate such as any_value()");
}

void ExpressionBinder::StackWindows(Relation& relation) {
  for (WindowCall& call : windows_) {
    for (BoundExpression& operand : call.operands) {
      Regroup(operand, 0);
      Provide(operand, relation);
    }
  }
  if (context_.ok()) StackWindowCalls(windows_, relation);
}

}  // namespace millrace::sql
