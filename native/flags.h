// The flags of the commands, in the groups that they share.

#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "native/cli/commands/commands.h"
#include "native/cli/commands/emit_command.h"

namespace millrace {

void AddSourceOptions(CLI::App& command, QueryOptions& options, const std::string& more_help = "");
void AddSqlOptions(CLI::App& command, QueryOptions& options, SqlOptions& sql);
void AddViewOptions(CLI::App& command, SqlOptions& sql);
void AddRowOptions(CLI::App& command, QueryOptions& options);
void AddSelectOption(CLI::App& command, QueryOptions& options);
void AddQuestionOptions(CLI::App& command, QueryOptions& options);
void AddTimeOptions(CLI::App& command, QueryOptions& options);
void AddWindowOptions(CLI::App& command, QueryOptions& options, WatchOptions& watching);
void AddServingOptions(CLI::App& command, EmitOptions& options);
void AddInputOptions(CLI::App& command, QueryOptions& options);
void AddDedupOptions(CLI::App& command, QueryOptions& options);
void AddFormatOption(CLI::App& command, QueryOptions& options,
                     const std::vector<std::string>& formats, const char* by_default);
void AddOutputOptions(CLI::App& command, QueryOptions& options,
                      const std::vector<std::string>& formats, const char* by_default);

}  // namespace millrace
