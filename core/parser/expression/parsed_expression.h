// The text of an expression as a tree, before names and types are known.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

struct ParsedExpression {
  enum class Kind : uint8_t {
    kNumber,
    kString,
    kBool,
    kNull,
    kName,
    kParameter,
    kCall,
    kPrefix,       // `text` is "!" or "-".
    kComparison,   // `text` is the operator.
    kLogical,      // Any number of operands, joined by `text`: "&&" or "||".
    kArithmetic,   // Operand i + 1 is applied by the operator `text[i]`.
    kConditional,  // Condition, then, else.
  };

  // Equal for trees that mean the same, however they were spaced.
  std::string Fingerprint() const;

  Kind kind = Kind::kNull;
  size_t offset = 0;  // Into the source.
  std::string text;
  double number = 0;
  std::vector<ParsedExpression> operands;
};

// Returns BadExpression, or LimitExceeded for one that is too long or deep.
absl::StatusOr<ParsedExpression> ParseExpression(std::string_view source);

// `name` as an expression: in backticks unless it needs none.
std::string NameAsExpression(std::string_view name);

// Cuts a list of expressions at each comma that is outside brackets.
std::vector<std::string> SplitList(std::string_view list);

}  // namespace millrace
