// What the journal notes so that no work is done twice: commands by their ids, and places in files.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "native/journal/database.h"

namespace millrace {

// Ids of different kinds never clash.
struct CommandKey {
  std::string kind;
  std::string id;
};

// Null if there is no such record.
Json FindCommand(Database& database, const CommandKey& key);

// One that is `finished` is forgotten kKeptCommandMs after this.
void RecordCommand(Database& database, const CommandKey& key, const Json& record, bool finished,
                   double now);

std::vector<std::string> UnfinishedCommands(Database& database, std::string_view kind);
void ForgetOldCommands(Database& database, double now);

// How far some reader, a stream's source or a load, has come in a file.
struct SourceOffsetKey {
  std::string reader;
  std::string file;
};

Json FindOffset(Database& database, const SourceOffsetKey& key);
void RecordOffset(Database& database, const SourceOffsetKey& key, const Json& place);
void ForgetPlaces(Database& database, std::string_view reader);

// Throws if any has changed since it was written.
void VerifyRecords(Database& database);

}  // namespace millrace
