// A statement of SQL as a tree, before names and types are known. Each offset is into its text.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace millrace::sql {

struct CallClauses;
struct Query;

// Where something is written.
struct Span {
  size_t offset = 0;
  size_t end = 0;
};

// One part of a name such as t.bids[1].price.
struct NamePart {
  std::string key;
  int64_t index = 0;  // From 1, in place of a key.
};

struct Expression {
  enum class Kind : uint8_t {
    kNumber,
    kString,
    kBool,
    kNull,
    kParameter,
    kName,
    kStar,      // `path` is any table, and the operands are the names to leave out.
    kOperator,  // `text` is as DuckDB shows it, such as "!=", "~~" or "NOT IN".
    kCall,      // `text` is in lower case.
    kCast,      // `text` is the type in upper case. Any precision and scale follow the operand.
    kTryCast,
    kCase,  // Each condition and its value, and then ELSE. With `text`, a subject comes first.
    kRow,
    kSubquery,
    kExists,
    kInQuery,
  };

  bool Is(Kind wanted, std::string_view spelling) const {
    return kind == wanted && text == spelling;
  }

  // Empty unless it is one plain name.
  std::string_view SimpleName() const {
    return kind == Kind::kName && path.size() == 1 ? std::string_view(path[0].key) : "";
  }

  Kind kind = Kind::kNull;
  size_t offset = 0;
  std::string text;
  std::vector<Expression> operands;
  std::vector<NamePart> path;
  std::shared_ptr<const CallClauses> clauses;  // Of a call that has any.
  std::shared_ptr<const Query> query;
  int height = 1;
};

struct OrderItem {
  Expression expression;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct FrameEdge {
  enum class Kind : uint8_t { kStart, kPreceding, kCurrent, kFollowing, kEnd };

  Kind kind = Kind::kCurrent;
  Expression distance;
};

struct Frame {
  bool counts_rows = false;
  FrameEdge start{FrameEdge::Kind::kStart};
  FrameEdge end;
};

struct WindowDefinition {
  size_t offset = 0;
  std::string name;  // In a WINDOW clause.
  std::string base;  // The window that it adds to.
  std::vector<Expression> partition;
  std::vector<OrderItem> order;
  std::optional<Frame> frame;
};

struct CallClauses {
  bool is_distinct = false;
  bool ignores_nulls = false;
  std::vector<OrderItem> order;
  std::optional<Expression> filter;
  std::optional<WindowDefinition> over;
};

enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

struct TableReference {
  enum class Kind : uint8_t { kName, kQuery, kJoin, kFunction };

  Kind kind = Kind::kName;
  size_t offset = 0;
  size_t end = 0;  // Of a name or a function, before any alias.
  std::string name;
  bool is_source = false;  // It is written as a file or an address is.
  std::string alias;
  std::vector<std::string> column_aliases;
  std::shared_ptr<const Query> query;
  std::vector<TableReference> inputs;  // A join's two, or a function's one.
  std::vector<Expression> arguments;   // A function's others, or the names of USING.

  JoinKind join = JoinKind::kInner;
  bool is_as_of = false;
  std::optional<Expression> on;
};

struct SelectItem {
  Expression expression;
  std::string alias;
  Span span;  // Of the expression.
};

// A SELECT, or else VALUES, or else a query in brackets.
struct Select {
  size_t offset = 0;
  bool is_distinct = false;
  std::vector<Expression> distinct_on;
  std::vector<SelectItem> items;
  std::optional<TableReference> from;
  std::optional<Expression> where;
  Span from_span;  // These leave out their keywords.
  Span where_span;
  std::vector<Expression> group_by;
  bool groups_by_all = false;
  std::optional<Expression> having;
  std::vector<WindowDefinition> windows;
  std::optional<Expression> qualify;

  std::vector<Expression> values;  // Each is a kRow.
  std::shared_ptr<const Query> nested;
};

struct Query {
  // Each is a kQuery, under its alias.
  std::vector<TableReference> with;
  Span with_span;
  std::vector<Select> terms;  // Joined by UNION ALL.
  bool unites_by_name = false;
  std::vector<OrderItem> order;  // ORDER BY ALL is a star.
  std::optional<Expression> limit;
  std::optional<Expression> offset;
};

struct TableName {
  std::string name;
  bool is_source = false;
  size_t offset = 0;
};

struct Statement {
  enum class Kind : uint8_t { kSelect, kDescribe, kExplain };

  // Whether it has a table of that name, and whether its outermost WITH has one.
  bool Names(std::string_view table) const;
  bool Defines(std::string_view table) const;

  Kind kind = Kind::kSelect;
  Query query;
  std::vector<TableName> tables;  // Wherever one is named. Some may be those of WITH.
};

// As DuckDB names a column that has no alias.
std::string ToString(const Expression& expression);

// A name as its parts are written, from part `first` on.
std::string ToString(const std::vector<NamePart>& path, size_t first = 0);

}  // namespace millrace::sql
