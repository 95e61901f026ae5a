#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/common/inference/inference.h"
#include "native/cli/query_flags.h"

namespace millrace {

// How to read the input for one question: only the fields that it names, typed
// by the sample and by their use, unless --column says otherwise.
struct InputPlan {
  static absl::StatusOr<InputPlan> Create(const QueryOptions& options, const QueryFlags& flags,
                                          const Inference& inference);

  // As Shard::Create() takes them.
  Json stream;

  // Fields that the sample lacks. It is an error if one never turns up.
  std::vector<std::string> unseen;

  // All that the sample has, to suggest from.
  std::vector<std::string> known;

  // Set if all fields are to be printed, and later records may bring more.
  std::optional<FormatOptions> watched_format;

  // Inferences that change values, which the user should hear of.
  std::vector<std::string> notes;
};

}  // namespace millrace
