#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/base/time/time_unit.h"
#include "core/parser/sql/grammar.h"

namespace millrace::sql {
namespace {

using enum Expression::Kind;

Expression StringAt(size_t offset, std::string text) { return {kString, offset, std::move(text)}; }

bool IsChain(std::string_view operation) {
  return operation == "AND" || operation == "OR" || operation == "||";
}

}  // namespace

void Grammar::Adopt(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  CheckDepth(depth_ + parent.height);
  parent.operands.push_back(std::move(operand));
}

std::vector<Expression> Grammar::ParseExpressions() {
  std::vector<Expression> list;
  ParseList([&] { list.push_back(ParseExpression()); });
  return list;
}

Expression Grammar::ParseExpression(Level above) {
  const Nesting nesting(*this);
  const size_t offset = in_.Peek().offset;
  Expression left;
  if (in_.Accept("NOT")) {
    left = Node(kOperator, offset, "NOT", ParseExpression(kAnd));
  } else if (in_.At("-") || in_.At("+")) {
    const std::string sign = in_.Take().text;
    left = ParseExpression(kSign);
    if (sign == "-" && left.kind == kNumber && left.text[0] != '-') {
      left = {kNumber, offset, sign + left.text};
    } else {
      left = Node(kOperator, offset, sign, std::move(left));
    }
  } else {
    left = ParsePostfix();
  }
  while (ParseInfix(left, above)) {
  }
  return left;
}

// Applies the next operator to `left`, if there is one that binds more tightly than `above`.
bool Grammar::ParseInfix(Expression& left, Level above) {
  struct Infix {
    std::string_view spelling;
    Level level;
    std::string_view text = spelling;
  };
  static constexpr Infix kInfixes[] = {{"OR", kOr},
                                       {"AND", kAnd},
                                       {"=", kComparison},
                                       {"==", kComparison, "="},
                                       {"!=", kComparison},
                                       {"<>", kComparison, "!="},
                                       {"<", kComparison},
                                       {"<=", kComparison},
                                       {">", kComparison},
                                       {">=", kComparison},
                                       {"||", kOther},
                                       {"->>", kOther},
                                       {"~", kOther},
                                       {"!~", kOther},
                                       {"~~", kOther},
                                       {"!~~", kOther},
                                       {"~~*", kOther},
                                       {"!~~*", kOther},
                                       {"+", kSum},
                                       {"-", kSum},
                                       {"*", kProduct},
                                       {"/", kProduct},
                                       {"//", kProduct},
                                       {"%", kProduct},
                                       {"^", kPower},
                                       {"**", kPower, "^"},
                                       {"AT TIME ZONE", kZone}};
  const size_t offset = in_.Peek().offset;
  in_.RefuseAny({"COLLATE", "GLOB"});
  for (const std::string_view symbol : {"&", "|", "<<", ">>", "->", "^@", "&&"}) {
    if (in_.At(symbol))
      in_.Refuse(absl::StrCat("the operator ", symbol), symbol == "->" ? "->> gives text" : "");
  }
  if (above < kIs &&
      (in_.At("IS") || in_.At("ISNULL") || in_.At("NOTNULL") || in_.At("NOT NULL"))) {
    ParseIs(left);
    return true;
  }
  if (above < kMatch && ParseMatch(left)) return true;
  const auto* infix =
      std::ranges::find_if(kInfixes, [&](const Infix& each) { return in_.At(each.spelling); });
  if (infix == std::end(kInfixes) || infix->level <= above) return false;
  in_.Accept(infix->spelling);
  if (infix->level == kComparison && (in_.At("ANY (") || in_.At("ALL") || in_.At("SOME (")))
    in_.Refuse("a comparison with ANY or ALL", "use IN, or compare with min() or max()");
  if (!IsChain(infix->text) || !left.Is(kOperator, infix->text))
    left = Node(kOperator, offset, infix->text, std::move(left));
  Adopt(left, ParseExpression(infix->level));
  return true;
}

void Grammar::ParseIs(Expression& left) {
  const size_t offset = in_.Peek().offset;
  const bool is_short = !in_.Accept("IS");
  const bool is_negated = in_.Accept("NOT") || (is_short && in_.At("NOTNULL"));
  if (is_short || in_.At("NULL") || in_.At("UNKNOWN")) {
    in_.Take();
    left = Node(kOperator, offset, is_negated ? "IS NOT NULL" : "IS NULL", std::move(left));
  } else if (in_.At("TRUE") || in_.At("FALSE")) {
    left = Node(kOperator, offset, is_negated ? "IS DISTINCT FROM" : "IS NOT DISTINCT FROM",
                Node(kCast, offset, "BOOLEAN", std::move(left)), ParsePrimary());
  } else {
    if (!in_.Accept("DISTINCT FROM")) in_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
    left = Node(kOperator, offset, is_negated ? "IS NOT DISTINCT FROM" : "IS DISTINCT FROM",
                std::move(left), ParseExpression(kIs));
  }
}

// BETWEEN, IN, LIKE and SIMILAR TO, each of which may follow NOT.
bool Grammar::ParseMatch(Expression& left) {
  const size_t offset = in_.Peek().offset;
  const bool is_negated = in_.At("NOT");
  const auto accept = [&](std::string_view words) {
    return in_.Accept(absl::StrCat(is_negated ? "NOT " : "", words));
  };
  if (accept("BETWEEN")) {
    in_.RefuseAny({"SYMMETRIC"});
    left = Node(kOperator, offset, "BETWEEN", std::move(left), ParseExpression(kMatch));
    in_.Expect("AND");
    Adopt(left, ParseExpression(kMatch));
  } else if (const bool heeds_case = accept("LIKE"); heeds_case || accept("ILIKE")) {
    left = Node(kOperator, offset, absl::StrCat(is_negated ? "!" : "", heeds_case ? "~~" : "~~*"),
                std::move(left), ParseExpression(kMatch));
    if (in_.Accept("ESCAPE")) Adopt(left, ParseExpression(kMatch));
    return true;
  } else if (accept("SIMILAR TO")) {
    left = Node(kOperator, offset, "~", std::move(left), ParseExpression(kMatch));
  } else if (!accept("IN")) {
    return false;
  } else if (in_.At("(") && !in_.At("(", 1) && AtQuery()) {
    Expression subquery = ParseBrackets();
    left = Node(kInQuery, offset, subquery.text, std::move(left));
    left.query = std::move(subquery.query);
  } else {
    left = Node(kOperator, offset, is_negated ? "NOT IN" : "IN", std::move(left));
    if (in_.Peek().kind == Token::Kind::kParameter) {
      Adopt(left, ParsePrimary());
      return true;
    }
    const bool is_square = in_.Accept("[");
    if (!is_square) in_.Expect("(");
    ParseList([&] { Adopt(left, ParseExpression()); });
    in_.Expect(is_square ? "]" : ")");
    return true;
  }
  if (is_negated) left = Node(kOperator, offset, "NOT", std::move(left));
  return true;
}

Expression Grammar::ParsePostfix() {
  Expression node = ParsePrimary();
  while (true) {
    if (in_.Accept("::")) {
      node = ParseType(kCast, std::move(node));
    } else if (!in_.At(".") && !in_.At("[")) {
      return node;
    } else if (node.kind != kName || node.path.size() >= kMaxExpressionDepth) {
      in_.Refuse("a field or an element of anything but a column");
    } else if (in_.Accept(".")) {
      if (in_.At("(", 1)) in_.Refuse("a call after a dot", "write it as f(x)");
      if (in_.At("*")) in_.Refuse("a star after a field");
      node.path.push_back(
          {in_.Peek().kind == Token::Kind::kWord ? in_.Take().text : in_.TakeName("a name")});
    } else {
      in_.Take();
      const Token::Kind kind = in_.Peek().kind;
      const Int128 index =
          kind == Token::Kind::kNumber ? ParseInteger(in_.Peek().text).value_or(0) : 0;
      if ((kind != Token::Kind::kString && (index < 1 || index > INT32_MAX)) || !in_.At("]", 1))
        in_.Refuse("a subscript other than a constant key or a number from 1 up");
      const Token subscript = in_.Take();
      node.path.push_back({index == 0 ? subscript.text : "", static_cast<int64_t>(index)});
      in_.Expect("]");
    }
  }
}

Expression Grammar::ParsePrimary() {
  const Token& token = in_.Peek();
  const size_t offset = token.offset;
  switch (token.kind) {
    case Token::Kind::kNumber: return {kNumber, offset, in_.Take().text};
    case Token::Kind::kString: return {kString, offset, in_.Take().text};
    case Token::Kind::kParameter:
      if (token.text.empty() || token.text.ends_with('$')) in_.Refuse("text between dollar signs");
      return {kParameter, offset, in_.Take().text};
    case Token::Kind::kWord:
    case Token::Kind::kQuotedName: return ParseWord();
    default: break;
  }
  if (in_.At("(")) return ParseBrackets();
  if (in_.At("[")) in_.Refuse("a list");
  if (in_.At("{")) in_.Refuse("a struct");
  if (in_.At("?")) in_.Refuse("a parameter with no name", "write $name");
  in_.Expected("a value");
  return {};
}

Expression Grammar::ParseWord() {
  const Token token = in_.Peek();
  const size_t offset = token.offset;
  if (in_.Accept("NULL")) return {kNull, offset};
  if (in_.At("TRUE") || in_.At("FALSE"))
    return {kBool, offset, absl::AsciiStrToLower(in_.Take().text)};
  if (in_.At("CASE")) return ParseCase();
  if (in_.At("EXISTS (")) {
    in_.Take();
    if (!AtQuery()) in_.Expected("a query");
    Expression exists = ParseBrackets();
    if (exists.kind != kSubquery) in_.Expected("a query");
    exists.kind = kExists;
    return exists;
  }
  if (const bool is_plain = in_.Accept("CAST ("); is_plain || in_.Accept("TRY_CAST (")) {
    Expression operand = ParseExpression();
    in_.Expect("AS");
    operand = ParseType(is_plain ? kCast : kTryCast, std::move(operand));
    in_.Expect(")");
    return operand;
  }
  const Token::Kind next = in_.Peek(1).kind;
  if (in_.At("INTERVAL") && (next == Token::Kind::kString || next == Token::Kind::kNumber ||
                             next == Token::Kind::kParameter || in_.At("(", 1)))
    return ParseInterval();
  const bool is_typed =
      next == Token::Kind::kString && in_.AtName() && token.kind == Token::Kind::kWord;
  if (is_typed && in_.At("E")) in_.Refuse("text with escapes");
  if (is_typed || in_.At("TIMESTAMP WITH") || in_.At("TIMESTAMP WITHOUT")) {
    Expression cast = ParseType(kCast, {});
    if (in_.Peek().kind != Token::Kind::kString) in_.Expected("text in quotes");
    cast.operands[0] = ParsePrimary();
    return cast;
  }
  if (in_.At("(", 1) && (in_.AtName() || in_.At("LEFT") || in_.At("RIGHT"))) return ParseCall();
  if (in_.At("ARRAY") && in_.At("[", 1)) in_.Refuse("a list");
  return {.kind = kName, .offset = offset, .path = {{in_.TakeName("a value")}}};
}

// A query in further brackets is found to be one on the way out of them.
Expression Grammar::ParseBrackets() {
  const size_t offset = in_.Peek().offset;
  if (!in_.At("(", 1) && AtQuery()) {
    Expression subquery{.kind = kSubquery, .offset = offset, .query = ParseQueryInBrackets()};
    subquery.text = in_.Since(offset).substr(0, kMaxNameBytes);
    while (!subquery.text.empty() && !absl::ascii_isascii(subquery.text.back()))
      subquery.text.pop_back();
    return subquery;
  }
  in_.Expect("(");
  Expression row{kRow, offset};
  if (!in_.At(")")) ParseList([&] { Adopt(row, ParseExpression()); });
  in_.Expect(")");
  return row.operands.size() == 1 ? std::move(row.operands[0]) : std::move(row);
}

Expression Grammar::ParseCase() {
  Expression node{kCase, in_.Take().offset};
  if (!in_.At("WHEN")) {
    node.text = "=";
    Adopt(node, ParseExpression());
  }
  do {
    in_.Expect("WHEN");
    Adopt(node, ParseExpression());
    in_.Expect("THEN");
    Adopt(node, ParseExpression());
  } while (in_.At("WHEN"));
  Adopt(node, in_.Accept("ELSE") ? ParseExpression() : Expression{kNull, node.offset});
  in_.Expect("END");
  return node;
}

// INTERVAL '5 minutes' is a cast, and INTERVAL 5 MINUTE a call of to_minutes().
Expression Grammar::ParseInterval() {
  const size_t offset = in_.Take().offset;
  Expression amount = ParsePrimary();
  const Token& word = in_.Peek();
  const std::optional<TimeUnit> unit = word.kind == Token::Kind::kWord && word.text.size() > 2
                                           ? FindTimeUnit(word.text)
                                           : std::nullopt;
  if (!unit || !HasLength(*unit)) {
    if (amount.kind == kNumber) in_.Expected("a unit, such as MINUTE");
    return Node(kCast, offset, "INTERVAL", std::move(amount));
  }
  in_.Take();
  if (amount.kind == kString && ParseNumber(amount.text)) amount.kind = kNumber;
  return Node(kCall, offset, absl::StrCat("to_", TimeUnitNames()[static_cast<size_t>(*unit)], "s"),
              std::move(amount));
}

Expression Grammar::ParseType(Expression::Kind kind, Expression operand) {
  const size_t offset = in_.Peek().offset;
  std::string type = absl::AsciiStrToUpper(in_.TakeName("a type"));
  Expression cast = Node(kind, offset, type, std::move(operand));
  if (in_.Accept("(")) {
    ParseList([&] { Adopt(cast, ParsePrimary()); });
    in_.Expect(")");
  }
  if (type == "DOUBLE") in_.Accept("PRECISION");
  if (type == "TIMESTAMP" && in_.Accept("WITH TIME ZONE")) cast.text = "TIMESTAMPTZ";
  if (type == "TIMESTAMP") in_.Accept("WITHOUT TIME ZONE");
  if (in_.At("[")) in_.Refuse("a list");
  return cast;
}

// FROM and FOR, in either order.
void Grammar::ParseSubstringRange(Expression& call) {
  const size_t offset = in_.Peek().offset;
  std::optional<Expression> length;
  if (in_.Accept("FOR")) length = ParseExpression();
  if (in_.Accept("FROM")) {
    Adopt(call, ParseExpression());
  } else if (length) {
    Adopt(call, {kNumber, offset, "1"});
  }
  if (!length && in_.Accept("FOR")) length = ParseExpression();
  if (length) Adopt(call, *std::move(length));
}

Expression Grammar::ParseCall() {
  const Token name = in_.Take();
  Expression call{kCall, name.offset, absl::AsciiStrToLower(name.text)};
  CallClauses clauses;
  in_.Expect("(");
  if (!ParseWordedArguments(call)) {
    clauses.is_distinct = !in_.Accept("ALL") && in_.Accept("DISTINCT");
    if (!(call.text == "count" && in_.Accept("*")) && !in_.At(")")) {
      if (call.text == "columns") in_.Refuse("COLUMNS");
      ParseList([&] {
        if (in_.At(":=", 1) || in_.At("=>", 1)) in_.Refuse("a named argument");
        Adopt(call, ParseExpression());
        if (call.text == "substring") ParseSubstringRange(call);
      });
    }
  }
  if (in_.Accept("ORDER")) clauses.order = ParseOrder();
  clauses.ignores_nulls = !in_.Accept("RESPECT NULLS") && in_.Accept("IGNORE NULLS");
  in_.Expect(")");
  if (in_.At("WITHIN GROUP")) in_.Refuse("WITHIN GROUP", "write quantile_cont(x, 0.5)");
  if (in_.Accept("FILTER (")) {
    in_.Accept("WHERE");
    clauses.filter = ParseExpression();
    in_.Expect(")");
  }
  if (in_.Accept("OVER")) {
    const size_t offset = in_.Peek().offset;
    clauses.over = in_.At("(")
                       ? ParseWindow()
                       : WindowDefinition{.offset = offset, .base = in_.TakeName("a window")};
  }
  if (clauses.is_distinct || clauses.ignores_nulls || !clauses.order.empty() || clauses.filter ||
      clauses.over)
    call.clauses = std::make_shared<CallClauses>(std::move(clauses));
  return call;
}

// Those of extract(year FROM t), position(a IN b) and trim(LEADING a FROM b).
bool Grammar::ParseWordedArguments(Expression& call) {
  if (call.text == "extract") {
    call.text = "date_part";
    const Token unit = in_.Take();
    Adopt(call, StringAt(unit.offset, unit.text));
    in_.Expect("FROM");
    Adopt(call, ParseExpression());
    return true;
  }
  if (call.text != "position" && call.text != "trim") return false;
  const bool trims = call.text == "trim";
  if (trims && in_.Accept("LEADING")) call.text = "ltrim";
  if (trims && in_.Accept("TRAILING")) call.text = "rtrim";
  if (trims) in_.Accept("BOTH");
  if (!in_.At("FROM")) Adopt(call, ParseExpression(trims ? kAny : kMatch));
  const bool is_reversed = in_.Accept(trims ? "FROM" : "IN");
  if (is_reversed || in_.Accept(",")) Adopt(call, ParseExpression());
  if (is_reversed) std::ranges::reverse(call.operands);
  return true;
}

WindowDefinition Grammar::ParseWindow() {
  WindowDefinition window{in_.Peek().offset};
  in_.Expect("(");
  const auto at_frame = [&] { return in_.At("ROWS") || in_.At("RANGE") || in_.At("GROUPS"); };
  if (in_.AtName() && !in_.At("PARTITION") && !at_frame()) window.base = in_.Take().text;
  if (in_.Accept("PARTITION")) {
    in_.Expect("BY");
    window.partition = ParseExpressions();
  }
  if (in_.Accept("ORDER")) window.order = ParseOrder();
  if (in_.At("GROUPS")) in_.Refuse("a frame of GROUPS");
  if (at_frame()) {
    Frame& frame = window.frame.emplace();
    frame.counts_rows = in_.At("ROWS");
    const size_t offset = in_.Take().offset;
    const bool has_end = in_.Accept("BETWEEN");
    frame.start = ParseFrameEdge();
    if (has_end) {
      in_.Expect("AND");
      frame.end = ParseFrameEdge();
    }
    if (frame.start.kind > frame.end.kind || frame.start.kind == FrameEdge::Kind::kEnd ||
        frame.end.kind == FrameEdge::Kind::kStart)
      in_.Fail(offset, BadOption("this frame ends before it starts"));
  }
  if (in_.At("EXCLUDE")) in_.Refuse("EXCLUDE in a frame");
  in_.Expect(")");
  return window;
}

FrameEdge Grammar::ParseFrameEdge() {
  if (in_.Accept("UNBOUNDED PRECEDING")) return {FrameEdge::Kind::kStart};
  if (in_.Accept("UNBOUNDED FOLLOWING")) return {FrameEdge::Kind::kEnd};
  if (in_.Accept("CURRENT ROW")) return {FrameEdge::Kind::kCurrent};
  Expression distance = ParseExpression(kAnd);
  if (in_.Accept("PRECEDING")) return {FrameEdge::Kind::kPreceding, std::move(distance)};
  if (!in_.Accept("FOLLOWING")) in_.Expected("PRECEDING or FOLLOWING");
  return {FrameEdge::Kind::kFollowing, std::move(distance)};
}

}  // namespace millrace::sql
