#include "core/base/status.h"

#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

constexpr std::string_view kPositionPayload = "millrace/position";
constexpr std::string_view kCodePayload = "millrace/code";

}  // namespace

absl::Status BadExpression(std::string_view source, size_t offset, std::string_view problem) {
  const size_t position = CountCharacters(source.substr(0, offset));
  absl::Status status = absl::FailedPreconditionError(
      absl::StrCat(problem, " (at position ", position, " of ", Quoted(source), ")"));
  status.SetPayload(kPositionPayload, absl::Cord(absl::StrCat(position)));
  return status;
}

absl::Status WithCode(std::string_view code, std::string_view message) {
  absl::Status status = absl::AbortedError(message);
  status.SetPayload(kCodePayload, absl::Cord(code));
  return status;
}

std::string ErrorCode(const absl::Status& status) {
  if (const std::optional<absl::Cord> code = status.GetPayload(kCodePayload))
    return std::string(*code);
  switch (status.code()) {
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kInvalidArgument: return "BAD_OPTION";
    case absl::StatusCode::kFailedPrecondition: return "BAD_EXPRESSION";
    case absl::StatusCode::kUnimplemented: return "UNSUPPORTED";
    case absl::StatusCode::kResourceExhausted: return "LIMIT_EXCEEDED";
    case absl::StatusCode::kUnavailable: return "CONNECT_FAILED";
    case absl::StatusCode::kCancelled: return "CLOSED";
    default: return "BAD_INPUT";
  }
}

std::optional<size_t> ErrorPosition(const absl::Status& status) {
  const std::optional<absl::Cord> payload = status.GetPayload(kPositionPayload);
  size_t position = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &position)) {
    return std::nullopt;
  }
  return position;
}

}  // namespace millrace
