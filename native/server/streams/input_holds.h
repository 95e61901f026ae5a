#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "core/base/status.h"

namespace millrace {

// The reasons, other than memory, why a group of streams takes no rows. Any thread may use it.
class InputHolds {
 public:
  // OK lifts that holder's.
  void Set(const void* holder, absl::Status reason) {
    const std::scoped_lock lock(mutex_);
    reason.ok() ? void(reasons_.erase(holder)) : void(reasons_[holder] = std::move(reason));
  }

  absl::Status Check() const {
    const std::scoped_lock lock(mutex_);
    return reasons_.empty() ? absl::OkStatus() : reasons_.begin()->second;
  }

 private:
  mutable std::mutex mutex_;
  std::map<const void*, absl::Status> reasons_;
};

}  // namespace millrace
