#include "core/parser/expression/lexer.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

constexpr std::string_view kSymbols[] = {"||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-",
                                         "*",  "/",  "%",  "!",  "?",  ":",  "(", ")", ","};

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  absl::StatusOr<Token> Next() {
    using enum Token::Kind;
    while (absl::ascii_isspace(Peek())) ++at_;
    start_ = at_;
    const char first = Peek();
    if (at_ == source_.size()) return Made(kEnd);
    if (IsDigit(first) || (first == '.' && IsDigit(Peek(1)))) return Number();
    if (first == '\'' || first == '"') return InQuotes(kString);
    if (first == '`') return InQuotes(kQuotedName);
    if (StartsWord(0) || IndexBytes() > 0) return Path();
    if (first == '$' && IsWordCharacter(Peek(1))) {
      ++at_;
      SkipWord();
      Token parameter = Made(kParameter);
      parameter.text.erase(0, 1);
      return parameter;
    }
    for (const std::string_view symbol : kSymbols) {
      if (!source_.substr(at_).starts_with(symbol)) continue;
      at_ += symbol.size();
      return Made(kSymbol);
    }
    const bool should_double = first == '=' || first == '&' || first == '|';
    return BadExpression(
        source_, at_,
        absl::StrCat("unexpected ", Quoted(source_.substr(at_, 1)),
                     should_double ? absl::StrCat("; did you mean '", std::string(2, first), "'?")
                                   : "; put an odd name in backticks"));
  }

 private:
  char Peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  Token Made(Token::Kind kind) const {
    return {kind, start_, std::string(source_.substr(start_, at_ - start_))};
  }

  void SkipWord() {
    while (IsWordCharacter(Peek())) ++at_;
  }

  absl::StatusOr<Token> Number() {
    const std::string_view ahead = source_.substr(at_, std::string_view("2026-01-31").size());
    if (ahead.size() == 10 && ahead[4] == '-' && ahead[7] == '-' && ParseTime(ahead)) {
      return BadExpression(source_, at_,
                           absl::StrCat("this would be a subtraction; write date('", ahead, "')"));
    }
    const auto signs_exponent = [&] {
      return (Peek() == '+' || Peek() == '-') && (source_[at_ - 1] | 0x20) == 'e';
    };
    while (IsWordCharacter(Peek()) || Peek() == '.' || signs_exponent()) ++at_;
    Token number = Made(Token::Kind::kNumber);
    if (ParseNumber(number.text)) return number;
    return BadExpression(source_, start_, absl::StrCat(Quoted(number.text), " is not a number"));
  }

  bool StartsWord(size_t ahead) const {
    return IsWordCharacter(Peek(ahead + (Peek(ahead) == '@')));
  }

  // The length of the index that is next, such as [12], or zero.
  size_t IndexBytes() const {
    size_t digits = 0;
    while (Peek() == '[' && IsDigit(Peek(1 + digits))) ++digits;
    return digits > 0 && Peek(1 + digits) == ']' ? digits + 2 : 0;
  }

  Token Path() {
    at_ += Peek() == '@';
    for (SkipWord();; SkipWord()) {
      if (const size_t index = IndexBytes(); index > 0) {
        at_ += index;
      } else if (Peek() == '.' && StartsWord(1)) {
        at_ += Peek(1) == '@' ? 2 : 1;
      } else {
        return Made(Token::Kind::kWord);
      }
    }
  }

  absl::StatusOr<Token> InQuotes(Token::Kind kind) {
    const char quote = source_[at_++];
    std::string text;
    while (at_ < source_.size()) {
      const char c = source_[at_++];
      if (c == quote) return Token{kind, start_, std::move(text)};
      text += c == '\\' ? TakeEscape() : c;
    }
    return BadExpression(source_, start_, "this quote is never closed");
  }

  // A backslash before anything else stays, so that patterns can say "\%".
  char TakeEscape() {
    constexpr std::string_view kLetters = "\\'\"`nrt";
    constexpr std::string_view kMeanings = "\\'\"`\n\r\t";
    const size_t index = kLetters.find(Peek());
    if (index == std::string_view::npos) return '\\';
    ++at_;
    return kMeanings[index];
  }

  std::string_view source_;
  size_t start_ = 0;
  size_t at_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Token>> Lex(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    MR_ASSIGN_OR_RETURN(tokens.emplace_back(), lexer.Next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

std::string_view HyphenatedNameAt(std::string_view source, size_t offset) {
  const auto in_name = [&](size_t at) {
    if (at >= source.size()) return false;
    if (source[at] != '-')
      return IsWordCharacter(source[at]) || absl::StrContains(".@[]", source[at]);
    return at > 0 && at + 1 < source.size() && IsWordCharacter(source[at - 1]) &&
           IsWordCharacter(source[at + 1]);
  };
  if (!in_name(offset)) return "";
  size_t start = offset;
  while (start > 0 && in_name(start - 1)) --start;
  size_t end = offset;
  while (in_name(end)) ++end;
  const std::string_view name = source.substr(start, end - start);
  return absl::StrContains(name, '-') && !IsDigit(name.front()) ? name : "";
}

}  // namespace millrace
