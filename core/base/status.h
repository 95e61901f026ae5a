// The errors that users see, as absl::Status. Each public code has one
// constructor here, and a message names the cause and any remedy.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"    // IWYU pragma: export
#include "absl/status/statusor.h"  // IWYU pragma: export
#include "absl/strings/str_cat.h"

namespace millrace {

template <typename... Parts>
absl::Status BadOption(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::DataLossError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status LimitExceeded(const Parts&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status ConnectFailed(const Parts&... parts) {
  return absl::UnavailableError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Closed(const Parts&... parts) {
  return absl::CancelledError(absl::StrCat(parts...));
}

// A fault at byte `offset` of the expression `source`.
absl::Status BadExpression(std::string_view source, size_t offset, std::string_view problem);

// Makes `fault` one at byte `offset` of SQL's `source`. Its message then has the line and column,
// and after a line feed each, the text there and a caret.
absl::Status InSql(std::string_view source, size_t offset, const absl::Status& fault);

// A failure with a code beyond those above, as flows have.
absl::Status WithCode(std::string_view code, std::string_view message);

// "BAD_OPTION", "BAD_EXPRESSION" and so on.
std::string ErrorCode(const absl::Status& status);

// For a bad expression, the number of characters before the fault.
std::optional<size_t> ErrorPosition(const absl::Status& status);

}  // namespace millrace

#define MR_RETURN_IF_ERROR(expression)                        \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

#define MR_JOIN_TOKENS(a, b) a##b
#define MR_JOIN(a, b) MR_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define MR_ASSIGN_OR_RETURN(target, expression)            \
  auto MR_JOIN(result_, __LINE__) = (expression);          \
  if (!MR_JOIN(result_, __LINE__).ok()) {                  \
    return std::move(MR_JOIN(result_, __LINE__)).status(); \
  }                                                        \
  target = *std::move(MR_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
