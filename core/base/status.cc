#include "core/base/status.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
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

absl::Status InSql(std::string_view source, size_t offset, const absl::Status& fault) {
  constexpr size_t kShownCharacters = 60;  // On each side.
  if (fault.ok() || absl::IsAborted(fault) || ErrorPosition(fault)) return fault;
  const std::string_view earlier = source.substr(0, offset);
  std::string_view before = earlier.substr(earlier.rfind('\n') + 1);
  std::string_view after = source.substr(earlier.size());
  after = after.substr(0, after.find_first_of("\r\n"));
  const size_t column = CountCharacters(before);
  before = DropCharacters(before, column - std::min(column, kShownCharacters));
  std::string shown = absl::StrCat(column > kShownCharacters ? "…" : "", before);
  const std::string indent(CountCharacters(shown), ' ');
  shown += Excerpt(after, kShownCharacters);
  std::ranges::replace_if(shown, absl::ascii_iscntrl, ' ');

  const bool keeps_code = absl::IsUnimplemented(fault) || absl::IsResourceExhausted(fault);
  absl::Status status(
      keeps_code ? fault.code() : absl::StatusCode::kFailedPrecondition,
      absl::StrCat(fault.message(), " (line ", std::ranges::count(earlier, '\n') + 1, ", column ",
                   column + 1, ")\n  ", shown, "\n  ", indent, "^"));
  status.SetPayload(kPositionPayload, absl::Cord(absl::StrCat(CountCharacters(earlier))));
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
