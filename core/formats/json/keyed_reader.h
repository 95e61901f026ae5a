// The quick way to read a JSON record that fits no layout: look up each key, and put its value
// straight into its cell. Keys may come in any order, and with any spacing.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/formats/common/lines/line_blocks.h"
#include "core/formats/json/json_values.h"

namespace millrace {

// Anything unusual is a miss: the caller then takes the general path, which alone reports faults
// and settles duplicate keys.
class KeyedReader {
 public:
  // Both must outlive this. `root` is the record's, and must have all its columns.
  KeyedReader(PathNode& root, JsonValues& values);

  // Sets every cell of a row from the object at `p`, without committing it. Returns the object's
  // end, or null for a miss.
  const char* ReadRecord(const char* p, size_t row);

  // Reads and commits lines from `p` until one is a miss or starts at `end`. Returns where it
  // stopped.
  const char* ReadLines(const char* p, const char* end);

  uint64_t lines_read() const { return lines_.lines_read(); }

 private:
  // Blocks note in one word which columns and objects a line has had. A line that has one twice is
  // a miss.
  static constexpr size_t kMostPlaces = 64;
  static_assert(kMostPlaces <= RowFiller::kFewColumns, "Blocks set cells without telling it");

  // Of lines, by the code of their key.
  using Counts = std::array<uint16_t, kMostPlaces>;

  struct Member {
    PathNode* place = nullptr;  // Null if it is not wanted.
    Cell* cell = nullptr;       // Set if it serves one column and nothing else.
    uint32_t column = 0;
    Cell::Form form = Cell::Form::kOther;
    bool is_novel = false;
    uint64_t claim = 0;   // Its bit in that word.
    uint64_t record = 0;  // Without a cell: the last that had it.

    // Those of an object that is not itself wanted, by key code. The first is for any other key.
    std::vector<Member> members;
  };

  Member Describe(PathNode& place);
  const char* ReadObject(Member& object, const char* p, int depth);
  const char* ReadValue(Member& member, const char* p, int depth);
  const char* After(char mark, const char* p) const;

  // These are in keyed_blocks.cc. The first three give what LineBlocks::Advance() does.
  LineCursors ReadObjects(const Member& object, LineCursors cursors, int depth);
  LineCursors ReadValues(const Member& member, LineCursors cursors, int depth);
  LineCursors ReadAlike(const Member& member, LineCursors cursors, int depth);
  void ReadBlock(LineCursors cursors);
  void SortByKey(const Member& object, LineCursors cursors, Counts& counts);

  JsonValues& values_;
  RowBuilder& rows_;
  JsonScanner& scanner_;
  LineBlocks lines_;
  std::vector<uint64_t> claims_;  // For each row.
  size_t places_;                 // Columns and objects.
  size_t keys_ = 0;
  Member root_;
};

}  // namespace millrace
