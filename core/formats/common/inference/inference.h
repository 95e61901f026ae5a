// Works out a stream's options from a sample of its input.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/formats/common/inference/schema_inferrer.h"

namespace millrace {

// `sample` may be cut anywhere. What a user's format `options` set is kept.
absl::StatusOr<Json> InferStreamOptions(std::string_view sample, const Json& options);

// Likewise, from all that `inferrer` has seen of an input that was read with `given`.
absl::StatusOr<Json> ToStreamOptions(const SchemaInferrer& inferrer, const FormatOptions& given);

// The `rows` that would suit records which are only envelopes for an array of objects.
std::optional<std::string> LikelyRows(const Survey& survey);

}  // namespace millrace
