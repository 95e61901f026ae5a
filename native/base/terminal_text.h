// Text as a terminal shows it.

#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

// Escapes whatever a terminal would obey rather than show.
std::string ForTerminal(std::string_view text);

// The columns that text takes on a terminal.
size_t DisplayWidth(std::string_view text);

// Writes a line to standard error, from any thread.
void Log(std::string_view line);

// Its message, which may end with a line of SQL and a caret under that.
void LogFailure(const absl::Status& failure);

}  // namespace millrace
