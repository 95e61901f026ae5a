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
  // Both must outlive this. `root` is the record's, and must have all its columns.
  KeyedReader(PathNode& root, JsonValues& values);

  // Sets every cell of the next row from the object at `p`, without committing it. Returns the
  // object's end, or null for a miss.
  const char* ReadRecord(const char* p);

 private:
  struct Member {
    PathNode* place = nullptr;  // Null if it is not wanted.
    Cell* cell = nullptr;       // Set if it serves one column and nothing else.
    uint32_t column = 0;
    Cell::Form form = Cell::Form::kOther;
    bool is_novel = false;
    uint64_t record = 0;  // Without a cell: the last that had it.

    // Those of an object that is not itself wanted, by key code. The first is for any other key.
    std::vector<Member> members;
  };

  Member Describe(PathNode& place);
  const char* ReadObject(Member& object, const char* p, int depth);
  const char* ReadValue(Member& member, const char* p, int depth);
  const char* After(char mark, const char* p) const;

  JsonValues& values_;
  RowBuilder& rows_;
  JsonScanner& scanner_;
  Member root_;
};

}  // namespace millrace
