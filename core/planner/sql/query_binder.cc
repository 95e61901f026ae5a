#include "core/planner/sql/query_binder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/union_binder.h"

namespace millrace::sql {
namespace {

using Syntax = Expression::Kind;

// A record's name stands for all its fields.
bool Names(const Expression& name, const Scope::Column& column) {
  return (!name.SimpleName().empty() && absl::EqualsIgnoreCase(name.SimpleName(), column.name)) ||
         LiesIn(column.name, ToString(name.path)) ||
         LiesIn(absl::StrCat(column.table, ".", column.name), ToString(name.path));
}

// One SELECT, with the ORDER BY that may use its FROM.
class SelectBinder {
 public:
  SelectBinder(Context& context, const Select& select, const NamedQueries& named, Relation from)
      : context_(context),
        select_(select),
        relation_(std::move(from)),
        from_(std::move(relation_.scope)),
        binder_(context, from_, named, select.windows) {
    relation_.scope = {};
  }

  Relation Bind(std::span<const OrderItem> order) && {
    for (const SelectItem& item : select_.items)
      item.expression.kind == Syntax::kStar ? AddStar(item.expression) : AddItem(item);
    if (outputs().empty() && relation_.scope.open.empty() && !from_.columns.empty())
      context_.Mistake(select_.offset, "EXCLUDE leaves no column to select");
    if (select_.where) {
      const Value where = AsCondition(context_, binder_.Bind(*select_.where));
      binder_.CheckPlace(where, "WHERE");
      Filter(where);
    }
    // ALL may find no key, and then groups only if there is an aggregate.
    const bool is_grouped = select_.groups_by_all || !select_.group_by.empty() || select_.having ||
                            binder_.has_aggregates();
    const bool has_keys = is_grouped && BindKeys();
    const std::optional<Value> having = BindCondition(select_.having);
    const std::optional<Value> qualify = BindCondition(select_.qualify);
    for (const OrderItem& item : order) AddOrder(item);
    for (const Expression& key : select_.distinct_on)
      distinct_on_.push_back(BindReference(key, "DISTINCT ON"));

    if (has_keys || having || binder_.has_aggregates()) binder_.StackAggregate(relation_);
    if (having) {
      binder_.CheckPlace(*having, "HAVING", /*allows_aggregates=*/true);
      Filter(*having);
    }
    binder_.StackWindows(relation_);
    if (qualify) Filter(*qualify);
    Project();
    return std::move(relation_);
  }

 private:
  std::vector<Scope::Column>& outputs() { return relation_.scope.columns; }

  std::optional<Value> BindCondition(const std::optional<Expression>& condition) {
    return condition ? std::optional(AsCondition(context_, binder_.Bind(*condition)))
                     : std::nullopt;
  }

  void AddStar(const Expression& star) {
    const std::string table = star.path.empty() ? "" : star.path[0].key;
    const auto is_of_table = [&](const std::string& alias) {
      return table.empty() || absl::EqualsIgnoreCase(alias, table);
    };
    std::vector<BoundExpression> excluded;
    for (const Expression& name : star.operands) {
      if (name.kind != Syntax::kName)
        context_.Mistake(name.offset, "EXCLUDE takes names of columns");
      if (std::ranges::none_of(from_.columns, [&](const auto& each) { return Names(name, each); }))
        excluded.push_back(binder_.Bind(name).bound);
    }
    const bool is_known =
        table.empty() ? select_.from.has_value() : std::ranges::any_of(from_.aliases, is_of_table);
    for (const Scope::Column& column : from_.columns) {
      if (!is_of_table(column.table)) continue;
      const auto names_it = [&](const Expression& name) { return Names(name, column); };
      if (!column.is_listed || (table.empty() && column.needs_table) ||
          std::ranges::any_of(star.operands, names_it) ||
          std::ranges::count(excluded, column.value.bound) > 0)
        continue;
      outputs().push_back({.name = column.name,
                           .value = context_.Copy(column.value, star.offset),
                           .is_starred = true});
    }
    for (const Scope::OpenTable& open : from_.open) {
      if (!is_of_table(open.alias)) continue;
      const bool is_last = open.end == from_.columns.size();
      relation_.scope.open.push_back(
          {open.alias, open.table, is_last ? std::optional(outputs().size()) : std::nullopt});
    }
    if (!is_known && std::ranges::any_of(
                         from_.columns, [&](const auto& each) { return LiesIn(each.name, table); }))
      context_.Refuse(star.offset, "a star after a field");
    if (!is_known)
      context_.Mistake(star.offset,
                       table.empty() ? "* needs a FROM" : "unknown table " + Quoted(table));
    if (table.empty()) relation_.scope.time = from_.time;
  }

  // A field goes by its last key, and a column as its table spells it.
  std::string NameOf(const Expression& expression, const Value& value) const {
    if (expression.kind != Syntax::kName || expression.path.back().index != 0)
      return ToString(expression);
    const std::string& written = expression.path.back().key;
    const auto column = std::ranges::find_if(from_.columns, [&](const Scope::Column& each) {
      return absl::EqualsIgnoreCase(each.name, written) && each.value.bound == value.bound;
    });
    return column != from_.columns.end() ? column->name : written;
  }

  void AddItem(const SelectItem& item) {
    const size_t unseen_uses = context_.unseen_uses;
    const size_t aggregate_calls = binder_.aggregate_calls();
    Value value = binder_.Bind(item.expression);
    if (context_.awaits_fields() && context_.unseen_uses > unseen_uses &&
        binder_.aggregate_calls() == aggregate_calls)
      outputs_of_unseen_.insert(outputs().size());
    if (!item.alias.empty()) binder_.AddAlias(item.alias, value);
    value.adapts = false;
    outputs().push_back({.name = item.alias.empty() ? NameOf(item.expression, value) : item.alias,
                         .value = std::move(value)});
  }

  // Where a number is a place among the outputs.
  std::optional<Value> FindByPlace(const Expression& syntax, std::string_view clause) {
    const std::optional<Int128> place =
        syntax.kind == Syntax::kNumber ? ParseInteger(syntax.text) : std::nullopt;
    if (!place) return std::nullopt;
    WantAllColumns(context_, relation_.scope);
    if (*place >= 1 && *place <= Int128{outputs().size()})
      return context_.Copy(outputs()[static_cast<size_t>(*place) - 1].value, syntax.offset);
    return context_.Mistake(syntax.offset, "a number in ", clause, " must be from 1 to ",
                            outputs().size());
  }

  // And where a plain name is an output's before it is a column's.
  Value BindReference(const Expression& syntax, std::string_view clause) {
    if (std::optional<Value> output = FindByPlace(syntax, clause)) return *std::move(output);
    if (syntax.kind == Syntax::kString)
      return context_.Mistake(syntax.offset,
                              "text in single quotes is a constant; a name goes in double quotes");
    const Value* named = binder_.FindAlias(syntax.SimpleName());
    for (const Scope::Column& output : outputs()) {
      if (named == nullptr && !output.name.empty() &&
          absl::EqualsIgnoreCase(output.name, syntax.SimpleName()))
        named = &output.value;
    }
    return named != nullptr ? context_.Copy(*named, syntax.offset) : binder_.Bind(syntax);
  }

  // Returns whether there are any.
  bool BindKeys() {
    std::vector<Value> keys;
    if (select_.groups_by_all) WantAllColumns(context_, relation_.scope);
    for (size_t i = 0; i < outputs().size() && select_.groups_by_all; ++i) {
      const Value& value = outputs()[i].value;
      if (value.is_constant()
              ? outputs_of_unseen_.contains(i)
              : !binder_.HasAggregateOrWindow(value.bound) && binder_.ReadsRow(value.bound))
        keys.push_back(value);
    }
    for (const Expression& key : select_.group_by) {
      std::optional<Value> output = FindByPlace(key, "GROUP BY");
      binder_.CheckPlace(keys.emplace_back(output ? *std::move(output) : binder_.Bind(key)),
                         "GROUP BY");
    }
    BoundExpressions distinct;
    for (Value& key : keys) {
      context_.Need(key, {.matched = true});
      if (distinct.size() == kMaxColumns)
        context_.Fail(key.offset, LimitExceeded("there are more keys than the limit of 4,096"));
      if (context_.ok() &&
          (context_.MayComeToDiffer(key.bound) || std::ranges::count(distinct, key.bound) == 0))
        distinct.push_back(std::move(key.bound));
    }
    binder_.SetKeys(std::move(distinct));
    return !keys.empty();
  }

  void AddOrder(const OrderItem& item) {
    const auto add = [&](Value value) {
      order_.push_back({AsOrdered(context_, std::move(value)), item.descending,
                        item.nulls_first.value_or(false)});
    };
    if (item.expression.kind != Syntax::kStar)
      return add(BindReference(item.expression, "ORDER BY"));
    WantAllColumns(context_, relation_.scope);
    for (const Scope::Column& output : outputs()) add(output.value);
  }

  // Makes it one over the rows as they are now.
  void Prepare(Value& value) {
    binder_.Regroup(value.bound, value.offset);
    binder_.Provide(value.bound, relation_);
  }

  void Filter(Value condition) {
    Prepare(condition);
    relation_.Filter(std::move(condition.bound));
  }

  void Project() {
    if (outputs().size() > kMaxColumns)
      context_.Fail(select_.offset,
                    LimitExceeded("there are more columns than the limit of 4,096"));
    if (!context_.ok()) return;
    std::erase_if(order_, [&](const OrderKey& key) {
      return select_.is_distinct && context_.MayComeToDiffer(key.value.bound);
    });
    std::vector<Value*> values;
    for (Scope::Column& output : outputs()) values.push_back(&output.value);
    for (OrderKey& key : order_) values.push_back(&key.value);
    for (Value& key : distinct_on_) values.push_back(&key);
    for (Value* value : values) Prepare(*value);
    for (size_t i = 0; i < values.size(); ++i) {
      BoundExpression& bound = values[i]->bound;
      const Type type = bound.type;
      bound = BoundExpression::Column(
          type, relation_.Compute(std::move(bound), i < outputs().size() ? outputs()[i].name : ""));
    }
    if (select_.is_distinct) KeepDistinct(values);
    if (select_.is_distinct || binder_.has_aggregates() || !select_.group_by.empty() ||
        select_.groups_by_all) {
      relation_.scope.open.clear();
      relation_.scope.time.reset();
    }
    std::vector<SortKey> keys;
    keys.reserve(order_.size());
    for (const OrderKey& key : order_)
      keys.push_back({key.value.bound.column, key.descending, key.nulls_first});
    relation_.OrderBy(std::move(keys));
  }

  // A grouping, in which each of `values` that is not a key is that of the group's first row.
  void KeepDistinct(std::span<Value* const> values) {
    WantAllColumns(context_, relation_.scope);
    if (values.empty()) return;  // Its table has had no field yet.
    LogicalAggregate aggregate;
    for (const Value* key :
         distinct_on_.empty() ? values.first(outputs().size()) : values.last(distinct_on_.size())) {
      context_.Need(*key, {.matched = true});
      if (std::ranges::count(aggregate.keys, key->bound) == 0) aggregate.keys.push_back(key->bound);
    }
    BoundExpressions inputs = aggregate.keys;
    BoundExpressions rank;
    for (const Value* value : values) {
      if (std::ranges::count(inputs, value->bound) > 0) continue;
      if (aggregate.states.empty()) rank = RankOfRows(aggregate.keys);
      BoundExpressions arguments = rank;
      arguments.insert(arguments.begin(), inputs.emplace_back(value->bound));
      aggregate.outputs.push_back({static_cast<uint32_t>(aggregate.states.size())});
      aggregate.states.push_back(
          {"first row", std::move(arguments), std::nullopt, /*needs_order=*/true});
    }
    std::vector<SortKey> order(aggregate.keys.size());
    relation_.Stack(std::move(aggregate));
    for (const BoundExpression& input : inputs)
      relation_.AddColumn(input.type, context_.column_names()[input.column]);
    for (Value* value : values)
      value->bound.column =
          relation_.plan.made[std::ranges::find(inputs, value->bound) - inputs.begin()];
    for (size_t i = 0; i < order.size(); ++i) order[i].column = relation_.plan.made[i];
    relation_.Scatter(std::move(order));
  }

  // It is one column, or none if only the order that they come in tells a group's rows apart.
  BoundExpressions RankOfRows(const BoundExpressions& keys) {
    relation_.ApplyOrder();
    std::vector<OrderKey> within = order_;
    std::erase_if(
        within, [&](const OrderKey& key) { return std::ranges::count(keys, key.value.bound) > 0; });
    if (within.empty()) return {};
    BoundExpression rank = RankBy(context_, std::move(within));
    const Type type = rank.type;
    return {BoundExpression::Column(type, relation_.Compute(std::move(rank)))};
  }

  Context& context_;
  const Select& select_;
  Relation relation_;  // Its scope is that of the result.
  Scope from_;
  ExpressionBinder binder_;
  std::set<size_t> outputs_of_unseen_;  // They may be constant only until a field comes.
  std::vector<OrderKey> order_;
  std::vector<Value> distinct_on_;
};

Relation BindValues(Context& context, std::span<const Expression> rows, const NamedQueries& named) {
  Relation relation(context);
  const Scope nothing;
  ExpressionBinder binder(context, nothing, named);
  LogicalValues values{std::vector<std::vector<Constant>>(rows.size())};
  for (const Expression& row : rows) {
    if (row.operands.size() != rows[0].operands.size())
      context.Mistake(row.offset, "each row of VALUES must be as long as the first");
  }
  for (size_t i = 0; i < rows[0].operands.size() && context.ok(); ++i) {
    std::vector<Value> column;
    for (const Expression& row : rows) column.push_back(binder.Bind(row.operands[i]));
    const SqlType type = Unify(context, column, Coercion::kChoice, rows[0].operands[i].offset);
    for (size_t row = 0; row < rows.size(); ++row) {
      const Value value = context.Evaluate(std::move(column[row]));
      if (!value.is_constant())
        context.Refuse(value.offset, "a value in VALUES that is not constant");
      values.rows[row].push_back(value.bound.value);
    }
    const std::string name = absl::StrCat("col", i);
    relation.scope.columns.push_back(
        {.name = name, .value = {relation.AddColumn(type.stored(), name), type}});
  }
  relation.plan.op = std::move(values);
  return relation;
}

Relation BindTerm(Context& context, const Select& select, const NamedQueries& named,
                  std::span<const OrderItem> order) {
  if (select.nested != nullptr) return BindQuery(context, *select.nested, named);
  if (!select.values.empty()) return BindValues(context, select.values, named);
  const Expression one_row{.kind = Syntax::kRow, .operands = {{}}};
  Relation from = select.from ? BindTable(context, *select.from, named)
                              : BindValues(context, {&one_row, 1}, named);
  if (!select.from) from.scope = {};
  return SelectBinder(context, select, named, std::move(from)).Bind(order);
}

Relation BindTerms(Context& context, const Query& query, const NamedQueries& named) {
  if (query.terms.size() == 1) return BindTerm(context, query.terms[0], named, query.order);
  std::vector<Relation> sides;
  for (const Select& term : query.terms) {
    Relation& side = sides.emplace_back(BindTerm(context, term, named, {}));
    WantAllColumns(context, side.scope);
    side.ApplyOrder();
    context.CountOperator();
    if (!context.ok()) return Relation(context);
  }
  return BindUnion(context, query, std::move(sides));
}

uint64_t BindRowCount(Context& context, const std::optional<Expression>& syntax,
                      const NamedQueries& named, uint64_t if_absent) {
  if (!syntax) return if_absent;
  const Scope nothing;
  const Value count =
      Cast(context, AsNumeric(context, ExpressionBinder(context, nothing, named).Bind(*syntax)),
           SqlType::kBigInt);
  if (count.bound.is_null()) return if_absent;
  const Int128 rows = RequireConstant(context, count, "a LIMIT or an OFFSET")
                          .value_or(Constant())
                          .integer.value_or(0);
  if (rows < 0) context.Mistake(syntax->offset, "a LIMIT or an OFFSET cannot be negative");
  return static_cast<uint64_t>(rows);
}

}  // namespace

Relation BindQuery(Context& context, const Query& query, const NamedQueries& outer) {
  const Select& first = query.terms[0];
  const Context::Descent descent(context, first.offset);
  if (!context.ok()) return Relation(context);
  const NamedQueries named{query.with, &outer};
  const bool is_one_select = query.terms.size() == 1 && !first.items.empty();
  Relation relation = BindTerms(context, query, named);
  if (!is_one_select && !query.order.empty()) {
    const Select everything{.items = {{{Syntax::kStar}}}, .from = TableReference()};
    relation.ApplyLimit();
    relation = SelectBinder(context, everything, named, std::move(relation)).Bind(query.order);
  }
  relation.Limit(BindRowCount(context, query.limit, named, kNoLimit),
                 BindRowCount(context, query.offset, named, 0));
  return relation;
}

void WantAllColumns(Context& context, const Scope& result) {
  if (context.uses == nullptr) return;
  for (const Scope::Column& column : result.columns) {
    const Context::Origin* origin = context.OriginOf(column.value);
    if (column.is_starred && origin != nullptr)
      (*context.uses)[origin->table].wants_all_columns = true;
  }
  for (const Scope::OpenTable& open : result.open)
    (*context.uses)[open.table].wants_all_columns = true;
}

void MakeNamesUnique(Scope& scope) {
  std::set<std::string> taken;
  std::map<std::string, int> last_numbers;
  for (Scope::Column& column : scope.columns) {
    const std::string name = column.name;
    while (!taken.insert(column.name).second)
      column.name = absl::StrCat(name, "_", ++last_numbers[name]);
  }
}

}  // namespace millrace::sql
