// The quick way to read a JSON record that fits no layout: look up each key, and put its value
// straight into its cell. Keys may come in any order, and with any spacing.

#pragma once

#include <cstdint>
#include <vector>

#include "core/formats/json/json_values.h"

namespace millrace {

// Anything unusual is a miss: the caller then takes the general path, which alone reports faults
// and settles duplicate keys.
class KeyedReader {
 public:
  // All three must outlive this. `root` is the record's, and must have all its columns.
  KeyedReader(PathNode& root, RowBuilder& rows, JsonScanner& scanner);

  // Sets every cell of the next row from the object at `p`, without committing it. Returns the
  // object's end, or null for a miss.
  const char* ReadRecord(const char* p);

 private:
  // A bit for each column. With more columns than bits, every record is a miss.
  using ColumnSet = uint64_t;

  struct Member {
    PathNode* place = nullptr;  // Null if it is not wanted.
    ColumnSet columns = 0;      // Those at or under it.
    Cell* cell = nullptr;       // Set if it serves one column and nothing else.
    Cell::Form form = Cell::Form::kOther;

    // Those of an object that is not itself wanted, by key code. The first is for any other key.
    std::vector<Member> members;
  };

  Member Describe(PathNode& place);
  const char* ReadObject(const Member& object, const char* p, int depth);
  const char* ReadValue(const Member& member, const char* p, int depth);
  const char* After(char mark, const char* p) const;

  RowBuilder& rows_;
  JsonScanner& scanner_;
  JsonValues values_;
  Member root_;
  ColumnSet stored_ = 0;  // Of the record being read.
};

}  // namespace millrace
