#pragma once

#include "core/planner/catalog.h"

namespace millrace {

// The functions of core/function/registry.h, for the planner.
const FunctionCatalog& BuiltinCatalog();

}  // namespace millrace
