#include "core/parser/sql/syntax.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace millrace::sql {
namespace {

using Kind = Expression::Kind;

std::string Listed(std::span<const Expression> items, std::string_view glue = ", ") {
  std::string list;
  for (const Expression& item : items)
    absl::StrAppend(&list, &item == items.data() ? "" : glue, ToString(item));
  return list;
}

std::string OrderToString(std::span<const OrderItem> order) {
  std::string text;
  for (const OrderItem& item : order) {
    absl::StrAppend(&text, text.empty() ? "ORDER BY " : ", ", ToString(item.expression),
                    item.descending ? " DESC" : "");
    if (item.nulls_first) text += *item.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }
  return text;
}

std::string EdgeToString(const FrameEdge& edge) {
  constexpr std::string_view kWords[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                         " FOLLOWING", "UNBOUNDED FOLLOWING"};
  const std::string_view words = kWords[static_cast<size_t>(edge.kind)];
  return absl::StrCat(words[0] == ' ' ? ToString(edge.distance) : "", words);
}

std::string WindowToString(const WindowDefinition& window) {
  std::string text = window.base;
  if (!window.partition.empty()) absl::StrAppend(&text, " PARTITION BY ", Listed(window.partition));
  if (!window.order.empty()) absl::StrAppend(&text, " ", OrderToString(window.order));
  if (const std::optional<Frame>& frame = window.frame) {
    absl::StrAppend(&text, frame->counts_rows ? " ROWS" : " RANGE", " BETWEEN ",
                    EdgeToString(frame->start), " AND ", EdgeToString(frame->end));
  }
  return std::string(absl::StripLeadingAsciiWhitespace(text));
}

std::string CallToString(const Expression& call) {
  const CallClauses none;
  const CallClauses& clauses = call.clauses != nullptr ? *call.clauses : none;
  const bool counts_rows = call.text == "count" && call.operands.empty() && !clauses.over;
  std::string text = absl::StrCat(counts_rows ? "count_star" : call.text, "(",
                                  clauses.is_distinct ? "DISTINCT " : "", Listed(call.operands));
  if (!clauses.order.empty()) absl::StrAppend(&text, " ", OrderToString(clauses.order));
  text += clauses.ignores_nulls ? " IGNORE NULLS)" : ")";
  if (clauses.filter) absl::StrAppend(&text, " FILTER (WHERE ", ToString(*clauses.filter), ")");
  if (clauses.over) absl::StrAppend(&text, " OVER (", WindowToString(*clauses.over), ")");
  return text;
}

std::string OperatorToString(const Expression& node) {
  const std::span<const Expression> rest = std::span(node.operands).subspan(1);
  const std::string first = ToString(node.operands[0]);
  if (rest.empty() && node.text.size() == 1) return absl::StrCat(node.text, "(", first, ")");
  if (node.text == "NOT") return absl::StrCat("(NOT ", first, ")");
  if (rest.empty()) return absl::StrCat("(", first, " ", node.text, ")");
  if (node.text == "BETWEEN")
    return absl::StrCat("(", first, " BETWEEN ", Listed(rest, " AND "), ")");
  if (node.text.ends_with("IN"))
    return absl::StrCat("(", first, " ", node.text, " (", Listed(rest), "))");
  const std::string glue = absl::StrCat(" ", node.text, " ");
  return absl::StrCat("(", first, glue, Listed(rest, glue), ")");
}

std::string CaseToString(const Expression& node) {
  const bool has_subject = !node.text.empty();
  std::string text = absl::StrCat("CASE ", has_subject ? ToString(node.operands[0]) : "");
  for (size_t i = has_subject; i + 1 < node.operands.size(); i += 2) {
    absl::StrAppend(&text, " WHEN (", ToString(node.operands[i]), ") THEN (",
                    ToString(node.operands[i + 1]), ")");
  }
  return absl::StrCat(text, " ELSE ", ToString(node.operands.back()), " END");
}

}  // namespace

std::string ToString(const std::vector<NamePart>& path, size_t first) {
  std::string text;
  for (const NamePart& part : std::span(path).subspan(first)) {
    part.index != 0 ? absl::StrAppend(&text, "[", part.index, "]")
                    : absl::StrAppend(&text, text.empty() ? "" : ".", part.key);
  }
  return text;
}

std::string ToString(const Expression& expression) {
  const std::string& text = expression.text;
  switch (expression.kind) {
    case Kind::kString: return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "''"}}), "'");
    case Kind::kNull: return "NULL";
    case Kind::kParameter: return "$" + text;
    case Kind::kName: return ToString(expression.path);
    case Kind::kStar: return "*";
    case Kind::kOperator: return OperatorToString(expression);
    case Kind::kCall: return CallToString(expression);
    case Kind::kCast:
    case Kind::kTryCast:
      return absl::StrCat(expression.kind == Kind::kCast ? "" : "TRY_", "CAST(",
                          ToString(expression.operands[0]), " AS ", text, ")");
    case Kind::kCase: return CaseToString(expression);
    case Kind::kRow: return absl::StrCat("(", Listed(expression.operands), ")");
    case Kind::kExists: return "EXISTS" + text;
    case Kind::kInQuery:
      return absl::StrCat("(", ToString(expression.operands[0]), " IN ", text, ")");
    default: return text;
  }
}

bool Statement::Names(std::string_view table) const {
  return std::ranges::any_of(
      tables, [&](const TableName& each) { return absl::EqualsIgnoreCase(each.name, table); });
}

bool Statement::Defines(std::string_view table) const {
  return std::ranges::any_of(query.with, [&](const TableReference& each) {
    return absl::EqualsIgnoreCase(each.alias, table);
  });
}

}  // namespace millrace::sql
