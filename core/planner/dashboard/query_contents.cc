#include "core/planner/dashboard/query_contents.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace millrace::sql {
namespace {

void ForEachKey(const WindowDefinition& window, absl::FunctionRef<void(const Expression&)> visit) {
  for (const Expression& key : window.partition) visit(key);
  for (const OrderItem& item : window.order) visit(item.expression);
}

}  // namespace

void ForEachPart(const Expression& expression, absl::FunctionRef<void(const Expression&)> visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) ForEachPart(operand, visit);
  if (expression.clauses == nullptr) return;
  const CallClauses& clauses = *expression.clauses;
  if (clauses.filter) ForEachPart(*clauses.filter, visit);
  for (const OrderItem& item : clauses.order) ForEachPart(item.expression, visit);
  if (clauses.over)
    ForEachKey(*clauses.over, [&](const Expression& key) { ForEachPart(key, visit); });
}

void QueryContents::Add(const Query& query, Defined defined) {
  for (const TableReference& named : query.with) {
    Add(*named.query, defined);
    defined.push_back(named.alias);
  }
  for (const Select& select : query.terms) Add(select, defined);
  for (const OrderItem& item : query.order) Add(item.expression, defined);
}

void QueryContents::Add(const Select& select, const Defined& defined) {
  if (select.nested != nullptr) Add(*select.nested, defined);
  if (select.from) Add(*select.from, defined);
  for (const SelectItem& item : select.items) Add(item.expression, defined);
  for (const auto* keys : {&select.distinct_on, &select.group_by, &select.values}) {
    for (const Expression& key : *keys) Add(key, defined);
  }
  for (const WindowDefinition& window : select.windows)
    ForEachKey(window, [&](const Expression& key) { Add(key, defined); });
  for (const auto* clause : {&select.where, &select.having, &select.qualify}) {
    if (*clause) Add(**clause, defined);
  }
}

void QueryContents::Add(const TableReference& table, const Defined& defined) {
  if (table.query != nullptr) Add(*table.query, defined);
  for (const TableReference& input : table.inputs) {
    const size_t first = reads.size();
    Add(input, defined);
    for (size_t i = first; i < reads.size(); ++i) reads[i].leads &= &input == table.inputs.data();
  }
  has_outer_join |= table.join != JoinKind::kInner && table.join != JoinKind::kSemi;
  if (table.on) Add(*table.on, defined);
  const auto is_it = [&](std::string_view name) {
    return absl::EqualsIgnoreCase(name, table.name);
  };
  if (table.kind == TableReference::Kind::kName && std::ranges::none_of(defined, is_it))
    reads.push_back({&table, &table});
  if (table.kind == TableReference::Kind::kFunction && !reads.empty() &&
      reads.back().outermost == table.inputs.data())
    reads.back().outermost = &table;
}

void QueryContents::Add(const Expression& expression, const Defined& defined) {
  ForEachPart(expression, [&](const Expression& part) {
    if (part.kind == Expression::Kind::kCall) calls.push_back(&part);
    if (part.query != nullptr) Add(*part.query, defined);
  });
}

}  // namespace millrace::sql
