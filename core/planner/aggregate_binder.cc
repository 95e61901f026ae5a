#include "core/planner/aggregate_binder.h"

#include <utility>

#include "core/base/hash.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// A reading may give a parameter another value than its window has.
std::string ValuesOfParameters(const ParsedExpression& syntax, const Json& parameters) {
  std::string values;
  if (syntax.kind == ParsedExpression::Kind::kParameter)
    values = absl::StrCat(",", HashText(parameters[syntax.text].Write()));
  for (const ParsedExpression& operand : syntax.operands)
    values += ValuesOfParameters(operand, parameters);
  return values;
}

template <typename Renumber>
void RenumberColumns(BoundExpression& expression, Renumber renumber) {
  renumber(expression.column);
  for (BoundExpression& operand : expression.operands) RenumberColumns(operand, renumber);
}

}  // namespace

AggregateBinder::AggregateBinder(const Schema& input, std::optional<size_t> time_column,
                                 std::optional<Type> slice_type)
    : input_(input), time_column_(time_column), for_window_(slice_type.has_value()) {
  if (slice_type) bound_.aggregate_types.push_back(*slice_type);
}

absl::Status AggregateBinder::Show(std::string_view name, Type type, size_t column) {
  bound_.columns.push_back(static_cast<uint32_t>(column));
  return bound_.visible.Add(name, type);
}

absl::Status AggregateBinder::ShowSliceStart(std::string_view name) {
  return Show(name, bound_.aggregate_types.front(), 0);
}

absl::Status AggregateBinder::AddKey(const NamedText& key, const BindContext& context) {
  MR_ASSIGN_OR_RETURN(bound_.aggregate.keys.emplace_back(),
                      BindExpression(key.text, input_, context));
  const Type type = bound_.aggregate_types.emplace_back(bound_.aggregate.keys.back().type);
  if (bound_.aggregate.keys.back().is_null()) untyped_.insert(bound_.aggregate_types.size() - 1);
  return Show(key.name, type, bound_.aggregate_types.size() - 1);
}

absl::Status AggregateBinder::AddAggregate(const NamedText& aggregate, const BindContext& context) {
  MR_ASSIGN_OR_RETURN(BoundExpression expression,
                      BindOverGroups(aggregate.text, context, /*having=*/false));
  if (expression.kind == BoundExpression::Kind::kColumn)
    return Show(aggregate.name, expression.type, expression.column);
  BoundExpressions& projected = bound_.project.columns;
  projected.push_back(std::move(expression));
  return Show(aggregate.name, projected.back().type, kFirstProjected + projected.size() - 1);
}

absl::Status AggregateBinder::AddHaving(std::string_view source, const BindContext& context) {
  MR_ASSIGN_OR_RETURN(bound_.having, BindOverGroups(source, context, /*having=*/true));
  return absl::OkStatus();
}

AggregateBinder::Bound AggregateBinder::Finish() && {
  const auto renumber = [&](uint32_t& column) {
    if (column >= kFirstProjected)
      column = column - kFirstProjected + static_cast<uint32_t>(bound_.aggregate_types.size());
  };
  for (uint32_t& column : bound_.columns) renumber(column);
  for (BoundExpression& column : bound_.project.columns) RenumberColumns(column, renumber);
  if (bound_.having) RenumberColumns(*bound_.having, renumber);
  return std::move(bound_);
}

Binder::Bound AggregateBinder::BindOverGroups(std::string_view source, const BindContext& context,
                                              bool having) {
  bool waives_types = false;
  const auto resolve = [&](const ParsedExpression& syntax) {
    const Binder::Bound column = syntax.kind == ParsedExpression::Kind::kCall
                                     ? BindCall(source, syntax, context, having)
                                     : BindName(source, syntax, having);
    return waives_types && column.ok() && untyped_.contains(column->column) ? BoundExpression()
                                                                            : column;
  };
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  const Binder binder(source, resolve, context);
  const auto bind = [&] {
    return having ? binder.BindAs(syntax, Type::kBool) : binder.Bind(syntax);
  };
  // A key or a last value of a field that is yet to come has the type of a number for now. If that
  // does not suit, it is bound again as a null.
  if (Binder::Bound bound = bind(); bound.ok() || untyped_.empty()) return bound;
  waives_types = true;
  return bind();
}

Binder::Bound AggregateBinder::BindName(std::string_view source, const ParsedExpression& name,
                                        bool having) const {
  const Schema& visible = bound_.visible;
  if (const std::optional<size_t> index = visible.Find(name.text))
    return BoundExpression::Column(visible.types()[*index], bound_.columns[*index]);
  return BadExpression(
      source, name.offset,
      input_.Find(name.text)
          ? absl::StrCat(Quoted(name.text),
                         " is not a key, so it needs an aggregate around it, such as max(",
                         NameAsExpression(name.text), ")")
          : absl::StrCat("unknown name ", Quoted(name.text),
                         Suggest(name.text, (having ? visible : input_).names())));
}

Binder::Bound AggregateBinder::BindCall(std::string_view source, const ParsedExpression& call,
                                        const BindContext& context, bool having) {
  std::vector<Type>& types = bound_.aggregate_types;
  const std::string key = call.Fingerprint() + ValuesOfParameters(call, context.parameters);
  if (const auto known = columns_by_call_.find(key); known != columns_by_call_.end())
    return BoundExpression::Column(types[known->second], known->second);

  const Binder rows(source, input_, context);
  if (for_window_ && having)
    return rows.Error(call, "the window does not keep this aggregate; add it to the window's agg");
  if (columns_by_call_.size() == kMaxAggregates)
    return LimitExceeded("there are more aggregates than the limit of 4,096");

  const AggregateSignature& function = *context.functions.AggregateCalled(call);
  MR_RETURN_IF_ERROR(rows.CheckArgumentCount(call, function.parameters));
  BoundAggregate aggregate;
  for (const ParsedExpression& operand : call.operands) {
    MR_ASSIGN_OR_RETURN(aggregate.arguments.emplace_back(), rows.Bind(operand));
  }
  const bool is_untyped = !aggregate.arguments.empty() && aggregate.arguments.front().is_null();
  MR_RETURN_IF_ERROR(function.bind(rows, call, aggregate));
  if (aggregate.per_second && !for_window_)
    return rows.Error(call, absl::StrCat(call.text, "() is only for windows"));
  if (for_window_ && !aggregate.window_substitute.empty()) {
    return rows.Error(call,
                      absl::StrCat(call.text, "() would keep every value in every slice; use ",
                                   aggregate.window_substitute, "()"));
  }

  bound_.aggregate.outputs.push_back(
      {FindOrAddState(call, aggregate), aggregate.finalizer, aggregate.per_second});
  columns_by_call_[key] = types.size();
  if (is_untyped) untyped_.insert(types.size());
  types.push_back(aggregate.type);
  return BoundExpression::Column(aggregate.type, types.size() - 1);
}

// Windows store their states in this order, so which calls share one must not change.
uint32_t AggregateBinder::FindOrAddState(const ParsedExpression& call, BoundAggregate& aggregate) {
  std::string key(aggregate.state);
  for (size_t i = 0; i < aggregate.arguments.size(); ++i) key += call.operands[i].Fingerprint();
  std::vector<LogicalAggregate::State>& states = bound_.aggregate.states;
  const auto [found, is_new] = states_by_arguments_.try_emplace(key, states.size());
  if (is_new) {
    if (aggregate.ordered && aggregate.arguments.size() == 1 && time_column_)
      aggregate.arguments.push_back(BoundExpression::Column(Type::kNumber, *time_column_));
    states.push_back({std::string(aggregate.state), std::move(aggregate.arguments)});
  }
  return static_cast<uint32_t>(found->second);
}

}  // namespace millrace
