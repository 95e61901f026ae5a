#include "core/parser/sql/parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/text/utf8.h"
#include "core/parser/sql/grammar.h"

namespace millrace::sql {

absl::StatusOr<Statement> Parse(std::string_view source) {
  if (source.size() > kMaxSqlBytes)
    return LimitExceeded("the SQL is longer than the limit of 1 MiB");
  for (size_t at = 0; at < source.size(); at += ValidSequenceLength(source.substr(at))) {
    if (ValidSequenceLength(source.substr(at)) == 0)
      return InSql(source.substr(0, at), at, BadOption("the SQL is not UTF-8 from here on"));
  }
  return Grammar(source).ParseStatement();
}

Grammar::Nesting::Nesting(Grammar& grammar) : grammar_(grammar) {
  grammar.CheckDepth(++grammar.depth_);
}

void Grammar::CheckDepth(int depth) {
  if (depth > kMaxExpressionDepth)
    in_.Fail(in_.Peek().offset, LimitExceeded("the SQL is nested past the limit of 256 levels"));
}

template <typename Parse>
Span Grammar::SpanOf(Parse parse) {
  const size_t offset = in_.Peek().offset;
  parse();
  return {offset, offset + in_.Since(offset).size()};
}

absl::StatusOr<Statement> Grammar::ParseStatement() {
  Statement statement;
  in_.RefuseAny({"ALTER", "ATTACH", "CALL", "COPY", "CREATE", "DELETE", "DROP", "EXPLAIN ANALYZE",
                 "INSERT", "INSTALL", "LOAD", "PIVOT", "PRAGMA", "SET", "SHOW", "SUMMARIZE",
                 "UNPIVOT", "UPDATE", "USE"});
  if (in_.Accept("EXPLAIN")) {
    statement.kind = Statement::Kind::kExplain;
  } else if (in_.Accept("DESCRIBE") || in_.Accept("DESC")) {
    statement.kind = Statement::Kind::kDescribe;
  }
  if (statement.kind == Statement::Kind::kDescribe && !AtQuery()) {
    statement.query.terms.push_back({.items = {{{Expression::Kind::kStar}}}, .from = ParseTable()});
  } else {
    statement.query = ParseQuery();
  }
  bool has_ended = false;
  while (in_.Accept(";")) has_ended = true;
  if (in_.Peek().kind != Token::Kind::kEnd)
    has_ended ? in_.Refuse("more than one statement") : in_.Expected("the end of the query");
  MR_RETURN_IF_ERROR(in_.status());
  statement.tables = std::move(tables_);
  return statement;
}

bool Grammar::AtEndOfList() const {
  constexpr std::string_view kEnds[] = {")",        ";",      "FROM",   "WHERE",
                                        "GROUP BY", "HAVING", "WINDOW", "QUALIFY",
                                        "ORDER BY", "LIMIT",  "UNION"};
  return in_.Peek().kind == Token::Kind::kEnd ||
         std::ranges::any_of(kEnds, [&](std::string_view end) { return in_.At(end); });
}

std::vector<std::string> Grammar::ParseNames() {
  std::vector<std::string> names;
  if (!in_.Accept("(")) return names;
  ParseList([&] { names.push_back(in_.TakeName("a column's name")); });
  in_.Expect(")");
  return names;
}

// After any number of brackets.
bool Grammar::AtQuery(size_t ahead) const {
  while (in_.At("(", ahead) && ahead <= kMaxExpressionDepth) ++ahead;
  return in_.At("SELECT", ahead) || in_.At("FROM", ahead) || in_.At("WITH", ahead) ||
         in_.At("VALUES (", ahead);
}

std::shared_ptr<const Query> Grammar::ParseQueryInBrackets() {
  in_.Expect("(");
  auto query = std::make_shared<Query>(ParseQuery());
  in_.Expect(")");
  return query;
}

Query Grammar::ParseQuery() {
  const Nesting nesting(*this);
  Query query;
  if (in_.Accept("WITH")) query.with_span = SpanOf([&] { ParseWith(query); });
  query.terms.push_back(ParseTerm());
  while (in_.Accept("UNION ALL")) {
    if (query.terms.size() > 1 && in_.At("BY NAME") != query.unites_by_name)
      in_.Refuse("UNION ALL both with and without BY NAME", "put one of them in brackets");
    query.unites_by_name = in_.Accept("BY NAME");
    query.terms.push_back(ParseTerm());
  }
  if (in_.At("UNION")) in_.Refuse("UNION without ALL", "SELECT DISTINCT from a UNION ALL");
  if (in_.At("EXCEPT")) in_.Refuse("EXCEPT", "use an ANTI JOIN");
  if (in_.At("INTERSECT")) in_.Refuse("INTERSECT", "use a SEMI JOIN");
  if (in_.Accept("ORDER")) query.order = ParseOrder();
  if (in_.Accept("OFFSET")) query.offset = ParseExpression();
  if (in_.Accept("LIMIT") && !in_.Accept("ALL"))
    query.limit = in_.At("%", 1) ? ParseExpression(kProduct) : ParseExpression();
  if (in_.At("%") || in_.At("PERCENT")) in_.Refuse("a LIMIT in percent");
  if (!query.offset && in_.Accept("OFFSET")) query.offset = ParseExpression();
  if (in_.At("FETCH")) in_.Refuse("FETCH", "use LIMIT");
  return query;
}

void Grammar::ParseWith(Query& query) {
  if (in_.At("RECURSIVE")) in_.Refuse("WITH RECURSIVE");
  do {
    TableReference named{TableReference::Kind::kQuery, in_.Peek().offset};
    named.alias = in_.TakeName("a query's name");
    named.column_aliases = ParseNames();
    in_.Expect("AS");
    if (!in_.Accept("MATERIALIZED")) in_.Accept("NOT MATERIALIZED");
    named.query = ParseQueryInBrackets();
    query.with.push_back(std::move(named));
  } while (in_.Accept(",") && !AtQuery());
}

Select Grammar::ParseTerm() {
  Select select{in_.Peek().offset};
  if (in_.At("(")) {
    select.nested = ParseQueryInBrackets();
  } else if (in_.Accept("VALUES")) {
    ParseList([&] {
      select.values.push_back({Expression::Kind::kRow, in_.Peek().offset});
      in_.Expect("(");
      select.values.back().operands = ParseExpressions();
      in_.Expect(")");
    });
  } else if (in_.Accept("FROM")) {
    select.from_span = SpanOf([&] { select.from = ParseFrom(); });
    in_.At("SELECT") ? ParseSelectList(select)
                     : select.items.push_back({{Expression::Kind::kStar, select.offset}});
    ParseClauses(select);
  } else {
    ParseSelectList(select);
    if (in_.Accept("FROM")) select.from_span = SpanOf([&] { select.from = ParseFrom(); });
    ParseClauses(select);
  }
  return select;
}

void Grammar::ParseSelectList(Select& select) {
  in_.Expect("SELECT");
  select.is_distinct = !in_.Accept("ALL") && in_.Accept("DISTINCT");
  if (select.is_distinct && in_.Accept("ON")) {
    in_.Expect("(");
    select.distinct_on = ParseExpressions();
    in_.Expect(")");
  }
  if (in_.At("TOP") && in_.Peek(1).kind == Token::Kind::kNumber) in_.Refuse("TOP", "use LIMIT");
  ParseList([&] { select.items.push_back(ParseSelectItem()); });
}

SelectItem Grammar::ParseSelectItem() {
  SelectItem item;
  const bool is_of_table = in_.AtName() && in_.At(".", 1) && in_.At("*", 2);
  if (is_of_table || in_.At("*")) {
    item.expression = {Expression::Kind::kStar, in_.Peek().offset};
    if (is_of_table) item.expression.path.push_back({in_.Take().text});
    in_.Accept(".");
    in_.Expect("*");
    if (in_.Accept("EXCLUDE")) {
      const bool is_list = in_.Accept("(");
      item.expression.operands = is_list ? ParseExpressions() : std::vector{ParsePostfix()};
      if (is_list) in_.Expect(")");
    }
    if (in_.At("REPLACE") || in_.At("RENAME") || in_.At("LIKE") || in_.At("ILIKE"))
      in_.Refuse("* " + absl::AsciiStrToUpper(in_.Peek().text));
    return item;
  }
  if (in_.AtName() && in_.At(":", 1)) {
    item.alias = in_.Take().text;
    in_.Take();
  }
  item.span = SpanOf([&] { item.expression = ParseExpression(); });
  if (in_.Accept("AS")) {
    const Token::Kind kind = in_.Peek().kind;
    const bool is_any_word = kind == Token::Kind::kWord || kind == Token::Kind::kString;
    item.alias = is_any_word ? in_.Take().text : in_.TakeName("a name");
  } else if (in_.AtName()) {
    item.alias = in_.Take().text;
  }
  return item;
}

void Grammar::ParseClauses(Select& select) {
  in_.RefuseAny({"USING SAMPLE", "INTO"});
  if (in_.Accept("WHERE")) select.where_span = SpanOf([&] { select.where = ParseExpression(); });
  if (in_.Accept("GROUP")) {
    in_.Expect("BY");
    in_.RefuseAny({"GROUPING SETS"});
    select.groups_by_all = in_.Accept("ALL");
    if (!select.groups_by_all) select.group_by = ParseExpressions();
    if (select.group_by.size() == 1 && select.group_by[0].kind == Expression::Kind::kRow)
      select.group_by = std::vector(std::move(select.group_by[0].operands));
  }
  if (in_.Accept("HAVING")) select.having = ParseExpression();
  if (in_.Accept("WINDOW")) {
    ParseList([&] {
      std::string name = in_.TakeName("a window's name");
      in_.Expect("AS");
      select.windows.emplace_back(ParseWindow()).name = std::move(name);
    });
  }
  if (in_.Accept("QUALIFY")) select.qualify = ParseExpression();
  in_.RefuseAny({"USING SAMPLE"});
}

// After the word ORDER.
std::vector<OrderItem> Grammar::ParseOrder() {
  in_.Expect("BY");
  std::vector<OrderItem> order;
  ParseList([&] {
    OrderItem item{{Expression::Kind::kStar, in_.Peek().offset}};
    if (!in_.Accept("ALL")) item.expression = ParseExpression();
    item.descending = !in_.Accept("ASC") && in_.Accept("DESC");
    if (in_.Accept("NULLS")) {
      item.nulls_first = in_.Accept("FIRST");
      if (!*item.nulls_first) in_.Expect("LAST");
    }
    order.push_back(std::move(item));
  });
  return order;
}

// Each join is a level of the tree, and counts as one until the clause ends.
TableReference Grammar::ParseFrom() {
  const int depth = depth_;
  TableReference table = ParseJoins();
  for (size_t comma = in_.Peek().offset; in_.Accept(",") && !AtEndOfList();
       comma = in_.Peek().offset) {
    CheckDepth(++depth_);
    TableReference join{TableReference::Kind::kJoin, comma};
    join.inputs.push_back(std::move(table));
    join.inputs.push_back(ParseJoins());
    table = std::move(join);
  }
  depth_ = depth;
  return table;
}

TableReference Grammar::ParseJoins() {
  TableReference table = ParseTable();
  while (true) {
    TableReference join{TableReference::Kind::kJoin, in_.Peek().offset};
    bool is_cross = false;
    if (!ParseJoinKind(join, is_cross)) return table;
    CheckDepth(++depth_);
    join.inputs.push_back(std::move(table));
    join.inputs.push_back(ParseTable());
    if (!is_cross && in_.Accept("USING")) {
      in_.Expect("(");
      join.arguments = ParseExpressions();
      in_.Expect(")");
    } else if (!is_cross) {
      if (!in_.Accept("ON")) in_.Expected("ON or USING");
      join.on = ParseExpression();
    }
    table = std::move(join);
  }
}

bool Grammar::ParseJoinKind(TableReference& join, bool& is_cross) {
  constexpr std::string_view kKinds[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
  in_.RefuseAny({"PIVOT", "UNPIVOT", "TABLESAMPLE", "POSITIONAL JOIN"});
  if (in_.At("NATURAL")) in_.Refuse("NATURAL JOIN", "name the columns with USING");
  is_cross = in_.Accept("CROSS");
  join.is_as_of = !is_cross && in_.Accept("ASOF");
  const auto* kind = std::ranges::find_if(kKinds, [&](auto word) { return in_.At(word); });
  const bool has_kind = !is_cross && kind != std::end(kKinds);
  if (has_kind) join.join = static_cast<JoinKind>(kind - kKinds);
  if (join.is_as_of && join.join > JoinKind::kLeft)
    in_.Refuse(absl::StrCat("ASOF ", *kind, " JOIN"));
  if (has_kind) in_.Take();
  if (join.join != JoinKind::kInner) in_.Accept("OUTER");
  if (!is_cross && !join.is_as_of && !has_kind && !in_.At("JOIN")) return false;
  in_.Expect("JOIN");
  return in_.status().ok();
}

TableReference Grammar::ParseTable() {
  const Nesting nesting(*this);
  TableReference table{.offset = in_.Peek().offset};
  in_.RefuseAny({"LATERAL"});
  if (in_.At("VALUES (")) {
    table.kind = TableReference::Kind::kQuery;
    table.query = std::make_shared<Query>(Query{.terms = {ParseTerm()}});
  } else if (in_.At("(") && AtQuery()) {
    table.kind = TableReference::Kind::kQuery;
    table.query = ParseQueryInBrackets();
  } else if (in_.Accept("(")) {
    table = ParseFrom();
    in_.Expect(")");
  } else {
    table.end = SpanOf([&] { ParseNamedTable(table); }).end;
  }
  if (in_.Accept("AS") || in_.AtName()) {
    table.alias = in_.TakeName("a name");
    table.column_aliases = ParseNames();
  }
  return table;
}

void Grammar::ParseNamedTable(TableReference& table) {
  constexpr std::string_view kWindows[] = {"tumble", "hop", "session", "recent"};
  constexpr std::string_view kReaders[] = {"read_csv",       "read_csv_auto", "read_json",
                                           "read_json_auto", "read_ndjson",   "read_ndjson_auto"};
  const std::string function = in_.At("(", 1) ? absl::AsciiStrToLower(in_.Peek().text) : "";
  const bool is_reader = std::ranges::count(kReaders, function) > 0;
  if (!function.empty() && !is_reader && std::ranges::count(kWindows, function) == 0)
    in_.Refuse(absl::StrCat("the table function ", function),
               "there are tumble, hop, session and recent");
  if (!function.empty()) {
    in_.Take();
    in_.Take();
  }
  if (!function.empty() && !is_reader) {
    table.kind = TableReference::Kind::kFunction;
    table.name = function;
    in_.Accept("TABLE");
    table.inputs.push_back(ParseTable());
    if (in_.Accept(",")) table.arguments = ParseExpressions();
    return in_.Expect(")");
  }
  const bool is_string = in_.Peek().kind == Token::Kind::kString;
  if (is_reader && in_.At("[")) in_.Refuse("a list of files", "give one NAME=SOURCE for each");
  table.name = is_string ? in_.Take().text : in_.TakeName("a table's name");
  while (!is_string && in_.Accept(".")) absl::StrAppend(&table.name, ".", in_.Take().text);
  table.is_source = is_string || table.name.find_first_of("./") != std::string::npos;
  tables_.push_back({table.name, table.is_source, table.offset});
  if (is_reader && in_.At(","))
    in_.Refuse(absl::StrCat("an option of ", function), "use the command's own");
  if (is_reader) in_.Expect(")");
}

}  // namespace millrace::sql
