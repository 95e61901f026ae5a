// The parser's rules, which descend into one another. parser.cc has those of queries, and
// expression_grammar.cc those of expressions.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/parser/sql/syntax.h"
#include "core/parser/sql/tokens.h"

namespace millrace::sql {

class Grammar {
 public:
  explicit Grammar(std::string_view source) : in_(source) {}

  absl::StatusOr<Statement> ParseStatement();

 private:
  // How tightly operators bind, the loosest first.
  enum Level : uint8_t {
    kAny,
    kOr,
    kAnd,
    kNot,
    kIs,
    kComparison,
    kMatch,
    kOther,
    kSum,
    kProduct,
    kPower,
    kZone,
    kSign
  };

  // Counts one level of recursion while it lasts.
  class Nesting {
   public:
    explicit Nesting(Grammar& grammar);
    ~Nesting() { --grammar_.depth_; }

   private:
    Grammar& grammar_;
  };

  void CheckDepth(int depth);

  // Calls `item` for each of a list, which may end with a comma.
  template <typename Item>
  void ParseList(Item item) {
    do {
      item();
    } while (in_.Accept(",") && !AtEndOfList());
  }
  bool AtEndOfList() const;
  std::vector<std::string> ParseNames();

  bool AtQuery(size_t ahead = 0) const;
  // Of what `parse()` takes.
  template <typename Parse>
  Span SpanOf(Parse parse);

  Query ParseQuery();
  std::shared_ptr<const Query> ParseQueryInBrackets();
  void ParseWith(Query& query);
  Select ParseTerm();
  void ParseSelectList(Select& select);
  SelectItem ParseSelectItem();
  void ParseClauses(Select& select);
  std::vector<OrderItem> ParseOrder();

  TableReference ParseFrom();
  TableReference ParseJoins();
  bool ParseJoinKind(TableReference& join, bool& is_cross);
  TableReference ParseTable();
  void ParseNamedTable(TableReference& table);

  Expression ParseExpression(Level above = kAny);
  std::vector<Expression> ParseExpressions();
  bool ParseInfix(Expression& left, Level above);
  bool ParseMatch(Expression& left);
  void ParseIs(Expression& left);
  Expression ParsePostfix();
  Expression ParsePrimary();
  Expression ParseWord();
  Expression ParseBrackets();
  Expression ParseCase();
  Expression ParseInterval();
  Expression ParseType(Expression::Kind kind, Expression operand);
  Expression ParseCall();
  void ParseSubstringRange(Expression& call);
  bool ParseWordedArguments(Expression& call);
  WindowDefinition ParseWindow();
  FrameEdge ParseFrameEdge();

  template <typename... Each>
  Expression Node(Expression::Kind kind, size_t offset, std::string_view text, Each... operands) {
    Expression node{kind, offset, std::string(text)};
    (Adopt(node, std::move(operands)), ...);
    return node;
  }
  void Adopt(Expression& parent, Expression operand);

  Tokens in_;
  int depth_ = 0;
  std::vector<TableName> tables_;
};

}  // namespace millrace::sql
