#include "core/planner/dashboard/narrowing.h"

#include <algorithm>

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

std::string NarrowRead(std::string_view text, const TableRead& read, const Json& narrowing) {
  const auto& [name, outermost, leads] = read;
  const std::string& rows = narrowing["rows"].text();
  const std::string& where =
      narrowing[leads && narrowing["leadingWhere"].is_string() ? "leadingWhere" : "where"].text();
  std::string table(text.substr(outermost->offset, outermost->end - outermost->offset));
  if (!rows.empty()) {
    const bool is_wrapped = name == outermost && !where.empty();
    table.replace(name->offset - outermost->offset, name->end - name->offset,
                  absl::StrCat("(", rows, ")", is_wrapped ? "" : AliasUnlessGiven(*name, *name)));
  }
  if (where.empty()) return table;
  return absl::StrCat("(FROM ", table, " WHERE ", where, ")", AliasUnlessGiven(*outermost, *name));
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
