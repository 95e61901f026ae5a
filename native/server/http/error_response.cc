#include "core/base/failure.h"
#include "native/server/http/exchange.h"

namespace millrace {
namespace {

int HttpStatusOf(const absl::Status& error) {
  if (absl::IsNotFound(error)) return 404;
  if (absl::IsAlreadyExists(error)) return 422;
  if (absl::IsResourceExhausted(error)) return 413;
  if (absl::IsUnimplemented(error)) return 415;
  const std::string code = ErrorCode(error);
  if (code == "FORBIDDEN") return 403;
  if (code == "CONNECT_FAILED") return 503;
  if (code == "JOURNAL_FAILED") return 507;
  return code.starts_with("BAD_") ? 400 : 500;
}

}  // namespace

Response ErrorResponse(const absl::Status& error, std::optional<int> status) {
  return {.status = status.value_or(HttpStatusOf(error)),
          .body = Json::Object({{"error", FailureToJson(error)}}).Write() + "\n"};
}

}  // namespace millrace
