#include "core/parser/expression/parsed_expression.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/parser/expression/lexer.h"

namespace millrace {
namespace {

using Kind = ParsedExpression::Kind;

struct Level {
  Kind kind;
  std::string_view operators[4];
};

// Loosest first.
constexpr Level kLevels[] = {
    {Kind::kLogical, {"||"}},          {Kind::kLogical, {"&&"}},
    {Kind::kComparison, {"==", "!="}}, {Kind::kComparison, {"<", "<=", ">", ">="}},
    {Kind::kArithmetic, {"+", "-"}},   {Kind::kArithmetic, {"*", "/", "%"}},
};

// Recursive descent. A run of one level's operators is a single node, so only
// real nesting makes the tree deeper.
class Parser {
 public:
  Parser(std::string_view source, std::vector<Token> tokens)
      : source_(source), tokens_(std::move(tokens)) {}

  absl::StatusOr<ParsedExpression> Whole() {
    MR_ASSIGN_OR_RETURN(ParsedExpression tree, Conditional());
    if (next().kind != Token::Kind::kEnd) return Expected("an operator");
    return tree;
  }

 private:
  const Token& next() const { return tokens_[at_]; }

  bool Accept(std::string_view symbol) {
    const bool found = next().kind == Token::Kind::kSymbol && next().text == symbol;
    at_ += found;
    return found;
  }

  absl::Status Expected(std::string_view what) const {
    const bool ended = next().kind == Token::Kind::kEnd;
    std::string problem =
        absl::StrCat("expected ", what, " but found ", ended ? "the end" : Quoted(next().text));
    if (absl::EqualsIgnoreCase(next().text, "and")) {
      problem += "; did you mean '&&'?";
    } else if (absl::EqualsIgnoreCase(next().text, "or")) {
      problem += "; did you mean '||'?";
    } else if (next().kind == Token::Kind::kWord) {
      problem += "; a name with spaces goes in backticks";
    }
    return BadExpression(source_, next().offset, problem);
  }

  absl::Status Require(std::string_view symbol) {
    return Accept(symbol) ? absl::OkStatus() : Expected(Quoted(symbol));
  }

  // Parses one level further in, as the next operand of `parent`.
  absl::Status Nested(absl::StatusOr<ParsedExpression> (Parser::*parse)(),
                      ParsedExpression& parent) {
    if (++depth_ > kMaxExpressionDepth)
      return LimitExceeded("an expression is nested deeper than the limit of 256");
    MR_ASSIGN_OR_RETURN(parent.operands.emplace_back(), (this->*parse)());
    --depth_;
    return absl::OkStatus();
  }

  absl::StatusOr<ParsedExpression> Conditional() {
    MR_ASSIGN_OR_RETURN(ParsedExpression condition, Binary(0));
    ParsedExpression node{.kind = Kind::kConditional, .offset = next().offset};
    if (!Accept("?")) return condition;
    node.operands.push_back(std::move(condition));
    MR_RETURN_IF_ERROR(Nested(&Parser::Conditional, node));
    MR_RETURN_IF_ERROR(Require(":"));
    MR_RETURN_IF_ERROR(Nested(&Parser::Conditional, node));
    return node;
  }

  absl::StatusOr<ParsedExpression> Binary(size_t index) {
    if (index == std::size(kLevels)) return Prefix();
    const Level& level = kLevels[index];
    ParsedExpression node{.kind = level.kind};
    MR_ASSIGN_OR_RETURN(node.operands.emplace_back(), Binary(index + 1));
    node.offset = next().offset;
    while (next().kind == Token::Kind::kSymbol &&
           std::ranges::count(level.operators, next().text) != 0) {
      if (level.kind == Kind::kComparison && node.operands.size() == 2) {
        return BadExpression(source_, next().offset,
                             "comparisons do not chain; join them with '&&'");
      }
      if (level.kind != Kind::kArithmetic) node.text.clear();
      node.text += tokens_[at_++].text;
      MR_ASSIGN_OR_RETURN(node.operands.emplace_back(), Binary(index + 1));
    }
    if (node.operands.size() == 1) return std::move(node.operands.front());
    return node;
  }

  absl::StatusOr<ParsedExpression> Prefix() {
    ParsedExpression node{.kind = Kind::kPrefix, .offset = next().offset, .text = next().text};
    if (Accept("!") || Accept("-")) {
      MR_RETURN_IF_ERROR(Nested(&Parser::Prefix, node));
      return node;
    }
    if (Accept("(")) {
      MR_RETURN_IF_ERROR(Nested(&Parser::Conditional, node));
      MR_RETURN_IF_ERROR(Require(")"));
      return std::move(node.operands.front());
    }
    return Atom();
  }

  absl::StatusOr<ParsedExpression> Atom() {
    ParsedExpression node{.offset = next().offset, .text = next().text};
    switch (next().kind) {
      case Token::Kind::kNumber:
        node.kind = Kind::kNumber;
        node.number = ParseNumber(node.text).value_or(kMissing);
        break;
      case Token::Kind::kString: node.kind = Kind::kString; break;
      case Token::Kind::kQuotedName: node.kind = Kind::kName; break;
      case Token::Kind::kParameter: node.kind = Kind::kParameter; break;
      case Token::Kind::kWord: return Word(std::move(node));
      case Token::Kind::kSymbol:
      case Token::Kind::kEnd: return Expected("a value");
    }
    ++at_;
    return node;
  }

  absl::StatusOr<ParsedExpression> Word(ParsedExpression node) {
    ++at_;
    if (node.text == "true" || node.text == "false") {
      node.kind = Kind::kBool;
      node.number = node.text == "true" ? 1 : 0;
    } else if (node.text == "null") {
      node.kind = Kind::kNull;
    } else if (!Accept("(")) {
      node.kind = Kind::kName;
    } else {
      node.kind = Kind::kCall;
      while (!Accept(")")) {
        if (!node.operands.empty() && !Accept(",")) return Expected("',' or ')'");
        MR_RETURN_IF_ERROR(Nested(&Parser::Conditional, node));
      }
    }
    return node;
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string ParsedExpression::Fingerprint() const {
  std::string print = absl::StrCat(static_cast<int>(kind), ":", text.size(), ":", text, "(");
  for (const ParsedExpression& operand : operands) print += operand.Fingerprint();
  return print + ")";
}

absl::StatusOr<ParsedExpression> ParseExpression(std::string_view source) {
  if (source.size() > kMaxExpressionBytes)
    return LimitExceeded("an expression is longer than the limit of 64 KiB");
  MR_ASSIGN_OR_RETURN(std::vector<Token> tokens, Lex(source));
  return Parser(source, std::move(tokens)).Whole();
}

std::string NameAsExpression(std::string_view name) {
  const absl::StatusOr<ParsedExpression> bare = ParseExpression(name);
  if (bare.ok() && bare->kind == Kind::kName && bare->text == name) return std::string(name);
  return absl::StrCat("`", absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"`", "\\`"}}), "`");
}

std::vector<std::string> SplitList(std::string_view list) {
  std::vector<std::string> items;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    depth += (c == '(') - (c == ')');
    if (c == ',' && depth <= 0) {
      items.emplace_back(list.substr(start, at - start));
      start = at + 1;
    } else if (depth > 0 && absl::StrContains("'\"`", c)) {
      // Outside brackets an item is a name, which may well have a lone apostrophe.
      for (++at; at < list.size() && list[at] != c; ++at) at += list[at] == '\\';
    }
  }
  items.emplace_back(list.substr(start));
  return items;
}

}  // namespace millrace
