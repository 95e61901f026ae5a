#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/formats/common/reject_log.h"

namespace millrace {

// How much of some input could be read, from which it shows whether all of it is being misread.
// It is not stored, so it is of the input since a stream was last started.
struct Coverage {
  struct Column {
    bool was_seen = false;
    uint64_t values = 0;  // This and the next are of rows that `where` lets through.
    uint64_t bad_values = 0;
  };

  void Add(const Coverage& other);

  uint64_t records = 0;
  uint64_t bad_records = 0;  // Plain lines among JSON are not counted.
  std::vector<Column> columns;
  std::vector<Sample> examples;     // One for each column that has any, and one of a record.
  std::vector<std::string> fields;  // Some that the input has, while a column is yet to be seen.
  MR_FIELDS(records, bad_records, columns, examples, fields)
};

// Something that makes a stream's answers suspect.
struct Warning {
  enum class Kind : uint8_t {
    kUnseen,        // No record has had this column.
    kMisread,       // Much of it, or of the records if there is no column, cannot be read.
    kInDoubt,       // Some of it can be read in two ways, and an option must say which.
    kContradicted,  // Some of the input shows that another part is misread.
    kLeftOut,       // Some fields have no column.
  };

  Kind kind = Kind::kUnseen;
  std::string column;
  std::string message;
};

class SchemaInferrer;
struct QuerySpec;
struct StreamSpec;

// `questions` are those of the stream's windows, which may name fields that are yet to come.
std::vector<Warning> FindWarnings(const Coverage& coverage, const StreamSpec& spec,
                                  const SchemaInferrer& inferrer, std::vector<QuerySpec> questions);

// Adds their messages to a stream's statistics, unless there are none.
void AddWarnings(std::span<const Warning> warnings, Json& statistics);

}  // namespace millrace
