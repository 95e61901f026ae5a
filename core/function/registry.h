// Every function, by name. Each Find gives null if there is none.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/function/aggregate/accumulator.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {

const ScalarFunction* FindScalarFunction(std::string_view name);
const AggregateSignature* FindAggregateFunction(std::string_view name);
const StateType* FindStateType(std::string_view tag);

std::vector<std::string> FunctionNames();

}  // namespace millrace
