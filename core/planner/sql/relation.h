#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

// The names that an expression can use.
struct Scope {
  struct Column {
    std::string table;
    std::string name;
    Value value;
    bool needs_table = false;  // USING has joined it with another, which has the bare name.
    bool is_listed = true;     // A star stands for it.
    bool is_starred = false;   // It is here only because a star did.
  };

  // A table that may yet turn out to have more fields.
  struct OpenTable {
    std::string alias;
    size_t table = 0;
    std::optional<size_t> end;  // Where among `columns` those would go, if that is known.
  };

  void Append(Scope other);

  // Nothing if it has no such name, and a fault if it has two.
  std::optional<Value> Find(Context& context, const Expression& name) const;

  // For a name that it lacks: text from a column of JSON, or a field that is yet to come.
  std::optional<Value> FindWithin(Context& context, const Expression& name) const;

  std::vector<Column> columns;
  std::vector<OpenTable> open;
  std::vector<std::string> aliases;  // Of its tables, which may have no column.
  std::optional<Value> time;         // The time column, if it is of one stream that has one.
};

// A plan in the making, and how SQL sees its rows.
class Relation {
 public:
  explicit Relation(Context& context) : context_(&context) {}

  // Puts an operator on top. It has made no column yet.
  void Stack(LogicalPlan::Operator op);

  // Adds a column to those that the top operator makes.
  BoundExpression AddColumn(Type type, std::string name);
  void AddColumn(const BoundExpression& column);

  // The number of a column that has that value.
  uint32_t Compute(BoundExpression expression, std::string name = "");

  void Filter(BoundExpression condition) { Stack(LogicalFilter{std::move(condition)}); }

  // ---- Rows are sorted only once something needs that, so that one sort serves several purposes.

  // They are to come in this order, and otherwise as they would have.
  void OrderBy(std::vector<SortKey> keys);

  // They come in no order, and these keys tell them all apart.
  void Scatter(std::vector<SortKey> keys);

  // Keys that give the order that they are to come in, with no tie.
  std::vector<SortKey> TotalOrder();

  void Limit(uint64_t limit, uint64_t offset);

  // After the first, only the rows that are to stay are there. After the second, they are in order.
  void ApplyLimit();
  void ApplyOrder();

  // The sort that does both.
  LogicalSort TakeSort();

  LogicalPlan plan;
  Scope scope;

 private:
  Context* context_;
  LogicalSort sort_;
  bool is_total_ = false;
};

// Whether `column` is a field or an element of `whole`, at any depth.
bool LiesIn(std::string_view column, std::string_view whole);

}  // namespace millrace::sql
