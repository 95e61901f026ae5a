// An error as JSON, for the calls and protocols that carry one.

#pragma once

#include "core/base/json.h"

namespace millrace {

// {code, message}, with any `position` and details.
Json FailureToJson(const absl::Status& status);
absl::Status FailureFromJson(const Json& failure);

// `details` is an object, whose members go beside the code and the message.
absl::Status WithDetails(absl::Status status, const Json& details);

// Puts `context` and a colon before the message of an error.
absl::Status Within(std::string_view context, const absl::Status& status);

}  // namespace millrace
