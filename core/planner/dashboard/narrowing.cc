#include "core/planner/dashboard/narrowing.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/failure.h"
#include "core/parser/sql/parser.h"
#include "core/planner/dashboard/query_contents.h"

namespace millrace::sql {
namespace {

// A subquery has no name of its own, so it takes that of the table.
std::string AliasUnlessGiven(const TableReference& table, const TableReference& name) {
  if (!table.alias.empty()) return "";
  const std::string& alias = name.alias.empty() ? name.name : name.alias;
  return absl::StrCat(" AS \"", absl::StrReplaceAll(alias, {{"\"", "\"\""}}), "\"");
}

std::string Filtered(const std::string& table, std::string_view condition) {
  return condition.empty() ? table : absl::StrCat("(FROM ", table, " WHERE ", condition, ")");
}

std::string NarrowRead(std::string_view text, const TableRead& read, const Json& narrowing) {
  const auto& [name, outermost, leads] = read;
  const auto between = [&](size_t from, size_t to) { return text.substr(from, to - from); };
  const auto of_leader = [&](std::string_view key) { return leads ? narrowing[key].text() : ""; };
  const std::string& rows = narrowing["rows"].text();
  const std::string_view written = between(name->offset, name->end);

  std::string table = rows.empty() ? std::string(written) : absl::StrCat("(", rows, ")");
  table = Filtered(table, of_leader("period"));
  bool is_subquery = table != written;
  if (name != outermost) {
    table = absl::StrCat(between(outermost->offset, name->offset), table,
                         std::exchange(is_subquery, false) ? AliasUnlessGiven(*name, *name) : "",
                         between(name->end, outermost->end));
  }
  for (const std::string& condition : {narrowing["where"].text(), of_leader("leadingWhere")}) {
    is_subquery |= !condition.empty();
    table = Filtered(table, condition);
  }
  return is_subquery ? table + AliasUnlessGiven(*outermost, *name) : table;
}

}  // namespace

absl::StatusOr<std::string> Narrow(std::string_view text, const Json& tables) {
  MR_ASSIGN_OR_RETURN(const Statement statement, Parse(text));
  QueryContents contents(statement.query);
  std::ranges::sort(contents.reads, {}, [](const TableRead& read) { return read.name->offset; });
  std::string narrowed;
  size_t copied = 0;
  for (const TableRead& read : contents.reads) {
    const auto key = std::ranges::find_if(tables.keys(), [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, read.name->name);
    });
    if (key == tables.keys().end() || read.outermost->offset < copied) continue;
    absl::StrAppend(&narrowed, text.substr(copied, read.outermost->offset - copied),
                    NarrowRead(text, read, tables[*key]));
    copied = read.outermost->end;
  }
  return narrowed.append(text.substr(copied));
}

}  // namespace millrace::sql
