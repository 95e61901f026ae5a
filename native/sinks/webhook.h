#pragma once

#include <stop_token>
#include <string>

#include "core/base/json.h"
#include "native/base/task.h"

namespace millrace {

// An address that takes POSTs of JSON. Its path is often its only secret, so that is never shown.
class Webhook {
 public:
  // From its address, or {url, headers}.
  static absl::StatusOr<Webhook> Parse(const Json& given);

  const std::string& name() const { return name_; }
  const std::string& identity() const { return identity_; }

  // Throws unless it is accepted in good time. `id` is its Idempotency-Key.
  Task<> Post(std::string body, std::string id, std::stop_token stop) const;

 private:
  Json target_;
  std::string name_;
  std::string identity_;
};

}  // namespace millrace
