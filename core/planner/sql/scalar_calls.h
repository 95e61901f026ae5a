// SQL's scalar functions, each in terms of those of core/function.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

struct ScalarCall;

struct SqlFunction {
  std::string_view names;  // With spaces between them.

  // As in Parameters, with these letters:
  //
  //   n  a number, as a float64     x  a number, as it is     s  text     c  cast to text
  //   t  a time                     i  an interval            a  any      j  c, or a list
  Parameters parameters;

  std::string_view kernel;  // In core/function.
  SqlType::Id result = SqlType::kDouble;

  // For one that is more than a call of the kernel.
  Value (*bind)(ScalarCall& call) = nullptr;
};

// A call whose arguments suit its parameters.
struct ScalarCall {
  // Calls the function's kernel on the arguments, in the zone of any that is a time.
  Value Finish() { return Finish(function.result); }
  Value Finish(SqlType type);

  Context& context;
  const SqlFunction& function;
  std::string_view name;
  std::vector<Value> arguments;
  size_t offset = 0;
};

std::span<const SqlFunction> TimeFunctions();

// Null if there is none.
const SqlFunction* FindScalar(std::string_view name);
void ListScalars(std::vector<FunctionInfo>& list);

// `name` must be that of one.
Value CallScalar(Context& context, std::string_view name, std::vector<Value> arguments,
                 size_t offset);

// Returns whether there are as many as `parameters` allows.
bool CheckArgumentCount(Context& context, std::string_view name, Parameters parameters,
                        size_t count, size_t offset);

// Adds a function under each of its `names`.
void ListUnder(std::string_view names, std::string_view kind, Parameters parameters,
               std::string_view older_name, std::vector<FunctionInfo>& list);

}  // namespace millrace::sql
