// Whether the input, as far as it has been read, suits the question that was asked of it.

#pragma once

#include <string>
#include <vector>

#include "core/runtime/coordinator.h"
#include "native/cli/input/input_plan.h"

namespace millrace {

// Fails if the input lists its fields, as a header does, and lacks one that is named.
absl::Status CheckHeader(const InputPlan& plan);

// Fails if there have been records, and none had a field that is named.
absl::Status CheckFieldsTurnedUp(const InputPlan& plan, const runtime::StreamStats& stats);

// What shows that the input is being misread, each with its remedy.
std::vector<std::string> DescribeMisreading(const runtime::StreamStats& stats);

// Fails for any of those, unless --lenient is given.
absl::Status CheckWasRead(const InputPlan& plan, const runtime::StreamStats& stats);

// Inferences that change values, and likely slips, which the user should hear of.
std::vector<std::string> DescribeInferences(const InputPlan& plan,
                                            const runtime::StreamStats& stats);

// Unlike most faults, it shows that what came before it was misread too.
bool IsEncodingFault(const absl::Status& fault);

// What to add to the reason why a value of that column could not be read.
std::string RemedyOf(std::string_view column, std::string_view reason);

}  // namespace millrace
