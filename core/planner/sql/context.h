#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/planner/sql/sql_planner.h"
#include "core/planner/sql/value.h"

namespace millrace::sql {

// A call with the time, and a place among `recent_slicings`. It is never evaluated.
inline constexpr std::string_view kRecentCondition = "is recent";

// What all the binders of one statement share.
//
// It keeps the first fault. After that they make nothing of use, but go on without failing, so that
// only their caller need look at status().
class Context {
 public:
  // All must outlive this. `uses` may be null, and otherwise has an entry for each table.
  Context(const SqlSpec& spec, const Catalog& catalog, double now, const FunctionCatalog& functions,
          std::vector<TableUse>* uses)
      : spec(spec), catalog(catalog), now(now), uses(uses), functions_(functions) {}

  const FunctionCatalog& functions() const { return functions_; }

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

  // These give a null.
  Value Fail(size_t offset, const absl::Status& fault);
  template <typename... Parts>
  Value Mistake(size_t offset, const Parts&... parts) {
    return Fail(offset, BadOption(parts...));
  }
  Value Refuse(size_t offset, std::string_view what, std::string_view advice = "");

  // One level of recursion, for as long as it lasts.
  class Descent {
   public:
    Descent(Context& context, size_t offset);
    ~Descent() { --context_.depth_; }

   private:
    Context& context_;
  };

  // Each counts toward a limit.
  Value Copy(const Value& value, size_t offset);
  void CountTerm(size_t offset);
  void CountOperator();

  // A new number for a column of the plan, and what to call it.
  uint32_t NewColumn(std::string name);
  const std::vector<std::string>& column_names() const { return column_names_; }

  // ---- The columns of tables.

  struct Origin {
    size_t table = 0;
    std::string name;
    bool lacks_pattern = false;  // It is text such as 03/04/2031.
  };
  void SetOrigin(uint32_t column, Origin origin) { origins_[column] = std::move(origin); }

  // Null unless it is simply such a column.
  const Origin* OriginOf(const Value& value) const;

  // Says what is asked of it, if it is one.
  void Need(const Value& value, ColumnNeed need) const;

  // ---- Making values. Any whose operands are all constant is worked out, unless that fails.

  Value Fold(Value value) const;
  Value Call(std::string_view function, SqlType type, BoundExpressions operands, size_t offset,
             const TimeZone& zone = {}) const;

  // Requires the value of what has no operand but constants.
  Value Evaluate(Value value);

  const SqlSpec& spec;
  const Catalog& catalog;
  const double now;
  std::vector<TableUse>* const uses;

  // The fields that are named and have had no value, so that they are taken for null.
  std::set<std::string> unseen_fields;
  size_t unseen_uses = 0;

  // Such a null swallows what it is combined with, which a view will need once the field comes. So
  // meanwhile it keeps every column of a table, and every aggregate, that its text has.
  bool awaits_fields() const { return is_live && !unseen_fields.empty(); }
  bool MayComeToDiffer(const BoundExpression& value) const {
    return awaits_fields() && value.is_constant();
  }
  std::set<uint32_t> SparedColumns() const {
    return awaits_fields() ? written_columns : std::set<uint32_t>();
  }
  std::set<uint32_t> written_columns;

  // For a view, now() is left to each reading, and recent() over a stream is a kRecentCondition.
  bool is_live = false;
  std::vector<Slicing> recent_slicings;

 private:
  const FunctionCatalog& functions_;
  absl::Status status_;
  int depth_ = 0;
  size_t terms_ = 0;
  size_t operators_ = 0;
  std::vector<std::string> column_names_;
  std::map<uint32_t, Origin> origins_;
};

Value NullOf(SqlType type, size_t offset);
Value IntegerValue(Int128 value, size_t offset);
BoundExpression TextLiteral(std::string_view text);

// A count, which functions and states give as a float64.
Value AsBigInt(const Context& context, Value count);

}  // namespace millrace::sql
