#pragma once

#include <cstdint>
#include <string>

#include "core/base/status.h"
#include "native/base/terminal_text.h"
#include "native/cli/format_flags.h"

namespace millrace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// Tells of a failure, unless it is only that the output was closed.
inline ExitStatus Fail(const absl::Status& failure) {
  if (absl::IsCancelled(failure)) return kDone;
  LogFailure(failure);
  const std::string code = ErrorCode(failure);
  return code == "BAD_OPTION" || code == "BAD_EXPRESSION" ? kWrongUsage : kFailed;
}

// For a command that takes flags.
inline ExitStatus ExitWith(const absl::StatusOr<ExitStatus>& outcome) {
  if (outcome.ok()) return *outcome;
  const absl::Status& failure = outcome.status();
  if (absl::IsCancelled(failure)) return kDone;
  return Fail(WithCode(ErrorCode(failure), WithFlagNames(failure.message())));
}

}  // namespace millrace
