#include "core/planner/dashboard/outline.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "core/base/limits.h"
#include "core/parser/sql/parser.h"
#include "core/parser/sql/tokens.h"
#include "core/planner/dashboard/query_contents.h"
#include "core/planner/sql/aggregate_calls.h"

namespace millrace::sql {
namespace {

bool CallsAggregate(const Expression& part) {
  return part.kind == Expression::Kind::kCall &&
         (IsAggregate(part.text) || (part.clauses != nullptr && part.clauses->over));
}

bool IsOneOf(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(
      names, [&](std::string_view each) { return absl::EqualsIgnoreCase(each, name); });
}

template <typename Test>
bool HasPart(const Expression& expression, Test test) {
  bool found = false;
  ForEachPart(expression, [&](const Expression& part) { found |= test(part); });
  return found;
}

// Whether its value for several groups is the sum of theirs.
bool IsAdditive(const Expression& call) {
  return call.kind == Expression::Kind::kCall &&
         (call.text == "count" || call.text == "count_if" || call.text == "sum") &&
         (call.clauses == nullptr || (!call.clauses->is_distinct && !call.clauses->over));
}

// Describes the columns of one query in terms of the tables that it reads.
class ColumnTracer {
 public:
  ColumnTracer(std::string_view text, const Query& query) : text_(text), with_(query.with) {}

  Json Describe(const Select& select, const SelectItem& item) const {
    const Expression& expression = item.expression;
    Json column = Json::Object({{"name", NameOf(item)},
                                {"text", Written(item.span)},
                                {"isAggregate", HasPart(expression, CallsAggregate)},
                                {"isAdditive", IsAdditive(expression)}});
    if (!column["isAggregate"].is_true() && select.from)
      column.Add("origin", Trace(*select.from, item));
    return column;
  }

  std::string_view Written(Span span) const {
    return text_.substr(span.offset, span.end - span.offset);
  }

 private:
  static std::string NameOf(const SelectItem& item) {
    return item.alias.empty() ? ToString(item.expression) : item.alias;
  }

  // The query behind a subquery or a name of WITH.
  const TableReference* FindQuery(const TableReference& table) const {
    if (table.kind == TableReference::Kind::kQuery) return &table;
    const auto named = std::ranges::find_if(with_, [&](const TableReference& each) {
      return table.kind == TableReference::Kind::kName && table.offset >= EndOf(each) &&
             absl::EqualsIgnoreCase(each.alias, table.name);
    });
    return named != with_.end() ? &*named : nullptr;
  }

  // A name of WITH is in force only in what follows its own query.
  static size_t EndOf(const TableReference& named) {
    return named.query->terms.back().from_span.end;
  }

  // Returns false if any is a query, whose columns may not be what they are called.
  bool ListQualifiers(const TableReference& table, std::vector<std::string_view>& names) const {
    names.insert(names.end(), {table.alias, table.name});
    return FindQuery(table) == nullptr && table.column_aliases.empty() &&
           std::ranges::all_of(table.inputs, [&](const TableReference& input) {
             return ListQualifiers(input, names);
           });
  }

  // Gives its origin, or null.
  Json Trace(const TableReference& from, const SelectItem& item, int depth = 0) const {
    if (const TableReference* inner = FindQuery(from)) {
      const bool is_renamed = !from.column_aliases.empty() || !inner->column_aliases.empty();
      return is_renamed || depth > kMaxExpressionDepth ? Json()
                                                       : TraceInto(*inner->query, item, depth + 1);
    }
    std::vector<std::string_view> qualifiers;
    const auto is_not_of_row = [](const Expression& part) {
      return part.query != nullptr || CallsAggregate(part);
    };
    if (!ListQualifiers(from, qualifiers) || HasPart(item.expression, is_not_of_row)) return {};
    const TableReference* leader = &from;
    while (leader->kind == TableReference::Kind::kJoin) leader = leader->inputs.data();
    std::vector<std::string_view> of_leader;
    ListQualifiers(*leader, of_leader);

    Json columns = Json::Array();
    bool names_joined_table = false;
    ForEachPart(item.expression, [&](const Expression& part) {
      if (part.kind != Expression::Kind::kName) return;
      const bool is_qualified = part.path.size() > 1 && IsOneOf(part.path[0].key, qualifiers);
      names_joined_table |= is_qualified && !IsOneOf(part.path[0].key, of_leader);
      columns.Push(ToString(part.path, is_qualified));
    });
    return Json::Object({{"sql", WithoutQualifiers(Written(item.span), qualifiers)},
                         {"columns", columns},
                         {"namesJoinedTable", names_joined_table}});
  }

  Json TraceInto(const Query& query, const SelectItem& item, int depth) const {
    const Select& select = query.terms.front();
    const std::string_view name = item.expression.SimpleName();
    if (name.empty() || query.terms.size() > 1 || !query.with.empty() || !select.from) return {};
    const auto source = std::ranges::find_if(select.items, [&](const SelectItem& each) {
      return absl::EqualsIgnoreCase(NameOf(each), name);
    });
    if (source != select.items.end()) return Trace(*select.from, *source, depth);
    const bool has_star = std::ranges::any_of(select.items, [](const SelectItem& each) {
      return each.expression.kind == Expression::Kind::kStar;
    });
    return has_star ? Trace(*select.from, item, depth) : Json();
  }

  static std::string WithoutQualifiers(std::string_view written,
                                       std::span<const std::string_view> qualifiers) {
    std::string plain;
    size_t copied = 0;
    bool follows_dot = false;
    for (Tokens in(written); in.Peek().kind != Token::Kind::kEnd; in.Take()) {
      if (!follows_dot && in.AtName() && in.At(".", 1) && IsOneOf(in.Peek().text, qualifiers)) {
        plain += written.substr(copied, in.Peek().offset - copied);
        copied = in.Peek(2).offset;
      }
      follows_dot = in.At(".");
    }
    return plain.append(written.substr(copied));
  }

  std::string_view text_;
  const std::vector<TableReference>& with_;
};

}  // namespace

absl::StatusOr<Json> Outline(std::string_view text) {
  MR_ASSIGN_OR_RETURN(const Statement statement, Parse(text));
  const Query& query = statement.query;
  const QueryContents contents(query);
  std::vector<std::string> tables;
  std::vector<std::string> leading;
  for (const TableRead& read : contents.reads) {
    if (std::ranges::count(tables, read.name->name) == 0) tables.push_back(read.name->name);
    if (read.leads) leading.push_back(read.name->name);
  }
  const bool is_approximate = std::ranges::any_of(
      contents.calls, [](const Expression* call) { return IsApproximate(call->text); });
  Json outline = Json::Object({{"tables", Json::Array(tables)},
                               {"leadingTables", Json::Array(leading)},
                               {"hasOuterJoin", contents.has_outer_join},
                               {"isApproximate", is_approximate},
                               {"isOrdered", !query.order.empty()},
                               {"isLimited", query.limit.has_value()}});

  const ColumnTracer tracer(text, query);
  const Select& select = query.terms.front();
  Json columns = Json::Array();
  bool has_star = false;
  if (query.terms.size() == 1 && select.from) {
    for (const SelectItem& item : select.items) {
      const bool is_star = item.expression.kind == Expression::Kind::kStar;
      has_star |= is_star;
      if (!is_star) columns.Push(tracer.Describe(select, item));
    }
    outline.Add("with", tracer.Written(query.with_span));
    outline.Add("from", tracer.Written(select.from_span));
    outline.Add("where", tracer.Written(select.where_span));
  }
  outline.Add("columns", std::move(columns));
  outline.Add("hasStar", has_star);
  return outline;
}

}  // namespace millrace::sql
