#include "core/parser/sql/tokens.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text/number_text.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"

namespace millrace::sql {
namespace {

// The longer come first.
constexpr std::string_view kSymbols[] = {
    "!~~*", "->>", "!~~", "~~*", "::", ":=", "=>", "->", "||", "//", "**",
    "<=",   ">=",  "<>",  "!=",  "==", "<<", ">>", "~~", "!~", "&&", "^@"};

// Those that text from a document or a chat may have.
constexpr std::string_view kOtherSpaces[] = {"\u00A0", "\u2009", "\u200B",
                                             "\u202F", "\u3000", kByteOrderMark};
constexpr std::string_view kCurlyQuotes[] = {"‘", "’", "“", "”"};

// They cannot be a name without quotes, since that could be read in two ways.
constexpr std::string_view kReservedWords =
    " ALL AND ANTI AS ASC ASOF BETWEEN CASE CAST COLLATE CROSS DESC DISTINCT ELSE END EXCEPT FALSE "
    "FETCH FROM FULL GLOB GROUP HAVING ILIKE IN INNER INTERSECT INTO IS ISNULL JOIN LATERAL LEFT "
    "LIKE LIMIT NATURAL NOT NOTNULL NULL OFFSET ON OR ORDER PIVOT POSITIONAL QUALIFY RIGHT SELECT "
    "SEMI SIMILAR TABLESAMPLE THEN TRUE UNION UNPIVOT USING WHEN WHERE WINDOW WITH ";

bool IsReserved(std::string_view word) {
  return IsAmong(absl::AsciiStrToUpper(word), kReservedWords);
}

size_t SizeOfAny(std::string_view text, std::span<const std::string_view> starts) {
  const auto found =
      std::ranges::find_if(starts, [&](auto start) { return text.starts_with(start); });
  return found == starts.end() ? 0 : found->size();
}

bool ContinuesWord(std::string_view text) {
  if (text.empty() || absl::ascii_isascii(text[0]))
    return !text.empty() && (absl::ascii_isalnum(text[0]) || text[0] == '_' || text[0] == '$');
  return SizeOfAny(text, kOtherSpaces) + SizeOfAny(text, kCurlyQuotes) == 0;
}

}  // namespace

Tokens::Tokens(std::string_view source) : source_(source) {
  for (size_t at = 0; at < source.size() && status_.ok();
       at += ValidSequenceLength(source.substr(at))) {
    if (ValidSequenceLength(source.substr(at)) == 0) Fail(at, BadOption("the text is not UTF-8"));
  }
  for (SkipBlanks(); at_ < source.size() && status_.ok(); SkipBlanks()) ReadToken();
  const size_t end = tokens_.empty() ? 0 : tokens_.back().end;
  tokens_.push_back({Token::Kind::kEnd, end, end});
}

void Tokens::SkipBlanks() {
  for (int open_comments = 0; at_ < source_.size() || open_comments > 0;) {
    const std::string_view rest = source_.substr(at_);
    if (rest.empty()) return Fail(at_, BadOption("a comment is not closed"));
    if (rest.starts_with("/*") || (open_comments > 0 && rest.starts_with("*/"))) {
      open_comments += rest[0] == '/' ? 1 : -1;
      at_ += 2;
    } else if (open_comments > 0 || absl::ascii_isspace(rest[0])) {
      ++at_;
    } else if (rest.starts_with("--")) {
      at_ += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (const size_t size = SizeOfAny(rest, kOtherSpaces); size > 0) {
      at_ += size;
    } else {
      return;
    }
  }
}

void Tokens::ReadToken() {
  const std::string_view rest = source_.substr(at_);
  Token token{Token::Kind::kSymbol, at_};
  if (rest[0] == '\'' || rest[0] == '"') {
    ReadQuoted(token);
  } else if (IsDigit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && IsDigit(rest[1]))) {
    ReadNumber(token);
  } else if (ContinuesWord(rest)) {
    while (ContinuesWord(source_.substr(at_))) ++at_;
    const bool is_parameter = rest[0] == '$';
    token.kind = is_parameter ? Token::Kind::kParameter : Token::Kind::kWord;
    token.text = rest.substr(is_parameter, at_ - token.offset - is_parameter);
  } else if (rest[0] == '`' || SizeOfAny(rest, kCurlyQuotes) > 0) {
    Fail(at_,
         BadOption("SQL has 'straight quotes' around text, and \"double ones\" around a name"));
  } else {
    token.text = rest.substr(0, std::max<size_t>(SizeOfAny(rest, kSymbols), 1));
    at_ += token.text.size();
  }
  token.end = at_;
  tokens_.push_back(std::move(token));
}

// A quote is written twice to stand for itself.
void Tokens::ReadQuoted(Token& token) {
  const char quote = source_[at_];
  token.kind = quote == '"' ? Token::Kind::kQuotedName : Token::Kind::kString;
  do {
    const size_t close = source_.find(quote, at_ + 1);
    if (close == std::string_view::npos)
      return Fail(token.offset, BadOption("this quote is not closed"));
    const size_t start = at_ + (at_ == token.offset);
    token.text += source_.substr(start, close - start);
    at_ = close + 1;
  } while (at_ < source_.size() && source_[at_] == quote);
  if (quote == '"' && token.text.empty()) Fail(token.offset, BadOption("a name cannot be empty"));
}

void Tokens::ReadNumber(Token& token) {
  token.kind = Token::Kind::kNumber;
  const auto char_at = [&](size_t at) { return at < source_.size() ? source_[at] : '\0'; };
  const auto take_digits = [&] {
    for (; IsDigit(char_at(at_)) || (char_at(at_) == '_' && IsDigit(char_at(at_ + 1))); ++at_) {
      if (source_[at_] != '_') token.text += source_[at_];
    }
  };
  take_digits();
  if (char_at(at_) == '.') token.text += source_[at_++];
  take_digits();
  const size_t exponent = 1 + (char_at(at_ + 1) == '+' || char_at(at_ + 1) == '-');
  if (absl::ascii_tolower(char_at(at_)) == 'e' && IsDigit(char_at(at_ + exponent))) {
    token.text += source_.substr(std::exchange(at_, at_ + exponent), exponent);
    take_digits();
  }
  // It would be read as a number and an alias.
  if (ContinuesWord(source_.substr(at_)))
    Fail(token.offset, BadOption("a number runs into a word; write a time as INTERVAL '5 minutes', "
                                 "and a name that starts with a digit in double quotes"));
}

const Token& Tokens::Peek(size_t ahead) const {
  return status_.ok() && next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : tokens_.back();
}

Token Tokens::Take() {
  Token token = Peek();
  next_ += token.kind != Token::Kind::kEnd;
  return token;
}

bool Tokens::At(std::string_view spelling, size_t ahead) const {
  const Token& token = Peek(ahead);
  if (token.kind == Token::Kind::kSymbol) return token.text == spelling;
  const size_t space = spelling.find(' ');
  return token.kind == Token::Kind::kWord &&
         absl::EqualsIgnoreCase(token.text, spelling.substr(0, space)) &&
         (space == std::string_view::npos || At(spelling.substr(space + 1), ahead + 1));
}

bool Tokens::Accept(std::string_view spelling) {
  if (!At(spelling)) return false;
  next_ += 1 + std::ranges::count(spelling, ' ');
  return true;
}

void Tokens::Expect(std::string_view spelling) {
  if (!Accept(spelling))
    Expected(absl::ascii_isalpha(spelling[0]) ? std::string(spelling) : Quoted(spelling));
}

bool Tokens::AtName() const {
  const Token& token = Peek();
  return token.kind == Token::Kind::kQuotedName ||
         (token.kind == Token::Kind::kWord && !IsReserved(token.text));
}

std::string Tokens::TakeName(std::string_view wanted) {
  if (!AtName()) Expected(wanted);
  return Take().text;
}

std::string_view Tokens::Since(size_t offset) const {
  return next_ == 0 || !status_.ok() ? "" : source_.substr(offset, tokens_[next_ - 1].end - offset);
}

void Tokens::Fail(size_t offset, const absl::Status& fault) {
  if (status_.ok()) status_ = InSql(source_, offset, fault);
}

// A misspelt keyword is mostly taken for an alias, so the token before is looked at too.
void Tokens::Expected(std::string_view wanted) {
  if (!status_.ok()) return;
  const std::vector<std::string> keywords = {
      "SELECT", "FROM",     "WHERE", "GROUP", "ORDER",   "HAVING", "QUALIFY", "LIMIT",    "OFFSET",
      "JOIN",   "DISTINCT", "UNION", "OVER",  "BETWEEN", "FILTER", "USING",   "PARTITION"};
  for (size_t back = 0; back <= std::min<size_t>(next_, 1); ++back) {
    const Token& word = tokens_[next_ - back];
    const std::string* meant = FindMeant(word.text, keywords);
    if (word.kind == Token::Kind::kWord && meant != nullptr &&
        !absl::EqualsIgnoreCase(word.text, *meant))
      return Fail(word.offset, BadOption(Quoted(word.text), " is not expected here; did you mean ",
                                         *meant, "?"));
  }
  const Token& token = Peek();
  const bool may_be_name = token.kind == Token::Kind::kWord && IsReserved(token.text) &&
                           (wanted.ends_with("name") || wanted.ends_with("value"));
  Fail(token.offset,
       BadOption(
           "expected ", wanted, ", but ",
           token.kind == Token::Kind::kEnd
               ? "the text ends"
               : "found " + Excerpt(source_.substr(token.offset, token.end - token.offset), 40),
           may_be_name ? absl::StrCat("; as a name, that is written \"", token.text, "\"") : ""));
}

void Tokens::Refuse(std::string_view what, std::string_view advice) {
  Fail(Peek().offset, Unsupported(what, " is not supported", advice.empty() ? "" : "; ", advice));
}

void Tokens::RefuseAny(std::initializer_list<std::string_view> spellings) {
  for (const std::string_view spelling : spellings) {
    if (At(spelling)) Refuse(spelling);
  }
}

}  // namespace millrace::sql
