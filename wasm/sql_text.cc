// What the dashboard asks about the text of a query.

#include "core/execution/expression/builtin_catalog.h"
#include "core/planner/dashboard/narrowing.h"
#include "core/planner/dashboard/outline.h"
#include "core/planner/sql/sql_planner.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::StatusOr<Json> OutlineSql(const std::string& text) { return sql::Outline(text); }

absl::StatusOr<Json> NarrowSql(const std::string& text, const std::string& tables) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(tables));
  MR_ASSIGN_OR_RETURN(const std::string narrowed, sql::Narrow(text, parsed));
  return Json(narrowed);
}

Json ListSqlFunctions() {
  Json list = Json::Array();
  for (const sql::FunctionInfo& function : sql::ListFunctions(BuiltinCatalog())) {
    if (!function.name.empty())
      list.Push(Json::Object({{"name", function.name}, {"arguments", function.arguments}}));
  }
  return list;
}

}  // namespace

EMSCRIPTEN_BINDINGS(sql_text) {
  emscripten::function("outlineSql(text)", &OutlineSql);
  emscripten::function("narrowSql(text, tables)", &NarrowSql);
  emscripten::function("listSqlFunctions()", &ListSqlFunctions);
}

}  // namespace millrace::wasm
