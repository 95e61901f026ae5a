#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace::sql {

struct Token {
  enum class Kind : uint8_t { kWord, kQuotedName, kString, kNumber, kParameter, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  size_t offset = 0;
  size_t end = 0;
  std::string text;  // Without quotes, underscores in a number, or the "$".
};

// A parser's place in a statement's tokens. After the first fault it is at their end, and further
// faults are ignored, so a parser need look at status() only when it has returned.
class Tokens {
 public:
  // `source` must outlive this.
  explicit Tokens(std::string_view source);

  const Token& Peek(size_t ahead = 0) const;
  Token Take();

  // `spelling` is a symbol, or keywords in upper case with a space between each two.
  bool At(std::string_view spelling, size_t ahead = 0) const;
  bool Accept(std::string_view spelling);
  void Expect(std::string_view spelling);

  // Whether a name comes next that no clause could begin with.
  bool AtName() const;
  std::string TakeName(std::string_view wanted);

  // The text from `offset` to the end of the last token taken.
  std::string_view Since(size_t offset) const;

  void Fail(size_t offset, const absl::Status& fault);
  void Expected(std::string_view wanted);

  // For valid SQL that Millrace lacks, which starts at the next token.
  void Refuse(std::string_view what, std::string_view advice = "");

  // Does so if any of these keywords is next.
  void RefuseAny(std::initializer_list<std::string_view> spellings);

  const absl::Status& status() const { return status_; }

 private:
  void SkipBlanks();
  void ReadToken();
  void ReadQuoted(Token& token);
  void ReadNumber(Token& token);

  std::string_view source_;
  size_t at_ = 0;  // While it is being cut into tokens.
  std::vector<Token> tokens_;
  size_t next_ = 0;
  absl::Status status_;
};

}  // namespace millrace::sql
