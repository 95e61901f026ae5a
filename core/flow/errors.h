// The failures that only flows have.

#pragma once

#include "core/base/status.h"

namespace millrace::flow {

inline absl::Status Cancelled(std::string_view message) {
  return WithCode("ASYNC_CANCELLED", message);
}

template <typename... Parts>
absl::Status PastLimit(const Parts&... parts) {
  return WithCode("ASYNC_LIMIT_EXCEEDED", absl::StrCat(parts...));
}

inline absl::Status Claimed(std::string_view message) {
  return WithCode("ASYNC_STREAM_CLAIMED", message);
}

inline absl::Status ProviderGone(std::string_view when = "before its end() or fail()") {
  return WithCode("ASYNC_STREAM_PROVIDER_GONE", absl::StrCat("the queue or hub was closed ", when));
}

inline absl::Status GraceExceeded(double grace_ms) {
  return WithCode(
      "ASYNC_CLEANUP_GRACE_EXCEEDED",
      absl::StrCat("cleanup was still running after ", static_cast<int64_t>(grace_ms),
                   " ms; does a callback ignore its signal, or await its own scope's close?"));
}

}  // namespace millrace::flow
