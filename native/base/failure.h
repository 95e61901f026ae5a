// A status as an exception, for code that waits: a coroutine cannot use MR_RETURN_IF_ERROR.

#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/base/status.h"

namespace millrace {

class Failure : public std::runtime_error {
 public:
  explicit Failure(absl::Status status)
      : std::runtime_error(std::string(status.message())), status_(std::move(status)) {}

  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

inline void Must(absl::Status status) {
  if (!status.ok()) throw Failure(std::move(status));
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// What Asio throws is a lost connection. Null is no failure.
absl::Status StatusOf(const std::exception_ptr& thrown);

absl::Status Catching(const std::function<void()>& work);

}  // namespace millrace
