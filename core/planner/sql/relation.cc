#include "core/planner/sql/relation.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/text.h"
#include "core/formats/common/json_path.h"

namespace millrace::sql {
namespace {

// As inference names a field, which counts elements from 0.
std::string FieldName(std::span<const NamePart> path) {
  if (path.size() == 1) return path[0].key;
  std::string name;
  for (const NamePart& part : path)
    name =
        part.index != 0 ? absl::StrCat(name, "[", part.index - 1, "]") : AppendKey(name, part.key);
  return name;
}

// Case matters only where it tells two columns apart.
const Scope::Column* Lookup(Context& context, const Scope& scope, std::string_view table,
                            std::span<const NamePart> path, size_t offset) {
  if (path.empty()) return nullptr;
  const std::string name = FieldName(path);
  std::vector<const Scope::Column*> found;
  for (const Scope::Column& column : scope.columns) {
    if (absl::EqualsIgnoreCase(column.name, name) &&
        (table.empty() ? !column.needs_table : absl::EqualsIgnoreCase(column.table, table)))
      found.push_back(&column);
  }
  if (found.empty()) return nullptr;
  const auto other =
      std::ranges::find_if(found, [&](auto* each) { return each->table != found[0]->table; });
  if (other != found.end()) {
    context.Mistake(offset, Quoted(name), " is ambiguous; write ", found[0]->table, ".", name,
                    " or ", (*other)->table, ".", name);
  }
  const auto exact = std::ranges::find(found, name, &Scope::Column::name);
  return exact != found.end() ? *exact : found[0];
}

// The first part may be a table's name.
const Scope::Column* Lookup(Context& context, const Scope& scope, std::span<const NamePart> path,
                            size_t offset) {
  const Scope::Column* column = Lookup(context, scope, path[0].key, path.subspan(1), offset);
  return column != nullptr ? column : Lookup(context, scope, "", path, offset);
}

}  // namespace

bool LiesIn(std::string_view column, std::string_view whole) {
  return !whole.empty() && column.size() > whole.size() &&
         absl::StartsWithIgnoreCase(column, whole) && absl::StrContains(".[", column[whole.size()]);
}

void Scope::Append(Scope other) {
  std::ranges::move(other.columns, std::back_inserter(columns));
  std::ranges::move(other.open, std::back_inserter(open));
  std::ranges::move(other.aliases, std::back_inserter(aliases));
  if (!time) time = std::move(other.time);
}

std::optional<Value> Scope::Find(Context& context, const Expression& name) const {
  const Column* column = Lookup(context, *this, name.path, name.offset);
  if (column == nullptr) return std::nullopt;
  context.Need(column->value, {});
  const bool is_of_table = context.OriginOf(column->value) != nullptr;
  if (is_of_table) context.written_columns.insert(column->value.bound.column);
  if (is_of_table && column->value.is(SqlType::kNull)) context.unseen_fields.insert(column->name);
  context.unseen_uses += column->value.is(SqlType::kNull);
  return context.Copy(column->value, name.offset);
}

std::optional<Value> Scope::FindWithin(Context& context, const Expression& name) const {
  const std::span<const NamePart> path = name.path;
  const auto is_named = [&](const OpenTable& each) {
    return absl::EqualsIgnoreCase(each.alias, path[0].key);
  };
  const auto named = path.size() > 1 ? std::ranges::find_if(open, is_named) : open.end();
  std::vector<OpenTable> candidates = named != open.end() ? std::vector{*named} : open;
  for (size_t length = path.size() - 1; length > 0; --length) {
    const Column* whole = Lookup(context, *this, path.first(length), name.offset);
    if (whole == nullptr) continue;
    if (const Context::Origin* origin = context.OriginOf(whole->value);
        origin != nullptr && whole->value.is(SqlType::kNull)) {
      candidates = {{"", origin->table}};
      break;
    }
    if (whole->value.is(SqlType::kNull)) return NullOf(SqlType::kNull, name.offset);
    if (!whole->value.is(SqlType::kVarchar)) break;
    std::string steps = "$";
    for (const NamePart& part : path.subspan(length))
      part.index != 0 ? absl::StrAppend(&steps, "[", part.index - 1, "]")
                      : absl::StrAppend(&steps, ".\"", part.key, "\"");
    Value member = context.Call("jsonExtractString", SqlType::kVarchar,
                                {whole->value.bound, TextLiteral(steps)}, name.offset);
    member.adapts = true;
    return member;
  }
  if (candidates.empty() || (context.uses != nullptr && candidates.size() > 1)) return std::nullopt;
  const std::string field = FieldName(path.subspan(named != open.end()));
  const auto is_within = [&](const Column& each) {
    return !each.value.is(SqlType::kNull) && LiesIn(each.name, field);
  };
  if (context.is_live && std::ranges::any_of(columns, is_within)) return std::nullopt;
  context.unseen_fields.insert(ToString(name.path));
  ++context.unseen_uses;
  if (context.uses != nullptr) {
    TableUse& table = (*context.uses)[candidates[0].table];
    table.uses.push_back({field, {.is_for_sql = true}});
    table.places.try_emplace(table.uses.back().name, name.offset);
  }
  return NullOf(SqlType::kNull, name.offset);
}

void Relation::Stack(LogicalPlan::Operator op) {
  context_->CountOperator();
  if (!context_->ok()) plan.inputs.clear();  // It must stay shallow enough to be freed.
  plan.Stack(std::move(op), {});
}

BoundExpression Relation::AddColumn(Type type, std::string name) {
  BoundExpression column = BoundExpression::Column(type, context_->NewColumn(std::move(name)));
  AddColumn(column);
  return column;
}

void Relation::AddColumn(const BoundExpression& column) {
  plan.made.push_back(column.column);
  plan.types.push_back(column.type);
}

uint32_t Relation::Compute(BoundExpression expression, std::string name) {
  constexpr size_t kMostCompared = 64;
  if (expression.is_column()) return expression.column;
  if (plan.As<LogicalProject>() == nullptr) Stack(LogicalProject());
  BoundExpressions& computed = plan.As<LogicalProject>()->columns;
  for (size_t i = computed.size() - std::min(computed.size(), kMostCompared); i < computed.size();
       ++i) {
    if (computed[i] == expression && !context_->MayComeToDiffer(expression)) return plan.made[i];
  }
  const Type type = computed.emplace_back(std::move(expression)).type;
  return AddColumn(type, std::move(name)).column;
}

void Relation::OrderBy(std::vector<SortKey> keys) {
  if (keys.empty()) return;
  ApplyLimit();
  for (const SortKey& key : sort_.keys) {
    if (std::ranges::count(keys, key.column, &SortKey::column) == 0) keys.push_back(key);
  }
  sort_.keys = std::move(keys);
}

void Relation::Scatter(std::vector<SortKey> keys) {
  sort_.keys = std::move(keys);
  is_total_ = !sort_.keys.empty();
}

std::vector<SortKey> Relation::TotalOrder() {
  if (!std::exchange(is_total_, true))
    sort_.keys.push_back(
        {Compute({.kind = BoundExpression::Kind::kPosition, .type = Type::kHugeInt}, "position")});
  return sort_.keys;
}

void Relation::Limit(uint64_t limit, uint64_t offset) {
  if (limit == kNoLimit && offset == 0) return;
  ApplyLimit();
  sort_.limit = limit;
  sort_.offset = offset;
}

void Relation::ApplyLimit() {
  if (sort_.cuts_rows()) Stack(TakeSort());
}

void Relation::ApplyOrder() {
  ApplyLimit();
  if (!sort_.keys.empty()) Stack(TakeSort());
}

LogicalSort Relation::TakeSort() {
  is_total_ = false;
  return std::exchange(sort_, {});
}

}  // namespace millrace::sql
