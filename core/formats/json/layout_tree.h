// The quickest way to read a JSON record: bet that it is laid out like an earlier one.

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "core/formats/common/lines/line_blocks.h"
#include "core/formats/json/expected_value.h"
#include "core/formats/json/json_values.h"

namespace millrace {

// A layout is the literal bytes between a record's values:
//
//   record   {"ts":17,"data":{"p":"1.5","id":[7]}}
//   steps    {"ts":  ,"data":{"p":     ,"id":   }}
//   values         number         number     skip end
//
// The literals came from a valid record, so matching them and reading a valid
// value in each gap validates a record in full. Layouts that start alike share
// their first steps, so a feed with several of them parses nothing twice.
//
// Anything unusual is a miss: the caller then takes a slower way. A feed with no
// pattern soon stops paying for the bet.
class LayoutTree {
 public:
  // Both must outlive this. `root` is the record's.
  LayoutTree(PathNode& root, JsonValues& values)
      : root_(root),
        rows_(values.rows),
        scanner_(values.scanner),
        values_(values),
        lines_(values.rows) {}

  bool empty() const { return first_ == nullptr; }

  // Reads and commits lines from `p` while they fit a layout and start before `end`. Returns where
  // it stopped. The tree must not be empty.
  const char* ReadLines(const char* p, const char* end);

  // Reads and commits one record, if it fits a layout.
  bool ReadOne(const char* p);

  // Reads a line that is an array of objects, from its bracket at `p`, and commits all of them or
  // none. Returns the start of the next line, or null for a miss.
  const char* ReadListLine(const char* p);

  // Whether it has given up for a while. Records that are then not reported must be counted here.
  bool is_resting() const { return rest_records_ > 0; }
  void Rest(uint64_t records) { rest_records_ -= std::min<uint64_t>(rest_records_, records); }

  // Reports a miss: a valid record that was not novel, and did not have to be counted as unmatched.
  // It runs to the end of `record`, its line end included.
  void Learn(std::string_view record) {
    if (rest_records_ > 0) {
      --rest_records_;
    } else {
      Study(record);
    }
  }

 private:
  struct Step {
    bool Fits(const char* p) const {
      return (~ByteProbe(p).Matches(ByteProbe(literal.data())) & literal_mask) == 0;
    }

    std::string_view literal_text() const { return {literal.data(), literal_size}; }

    std::array<char, ByteProbe::kBytes> literal{};
    uint32_t literal_mask = 0;
    uint32_t literal_size = 0;
    ExpectedValue value;  // If it is empty, the literal goes on in the next step.
    bool is_last = false;
    Step* next = nullptr;
    Step* alternative = nullptr;  // Tried if the literal differs.

    UsualValue usual;           // With the literal before it.
    PathNode* place = nullptr;  // Null if the value is not wanted.
    int depth = 0;
    bool is_observed = false;   // Reading its value the long way does more than set cells.
    bool starts_array = false;  // An object here could make the record a list of records.

    // At the end: the columns that no step set, and whether the record surely counts as matched.
    std::vector<const Cell*> absent;
    bool surely_matched = false;
  };

  struct Draft;

  // Gives the end of the step's value, in any form, or null.
  const char* ReadUnusual(const Step& step, const char* p, size_t row);
  const char* ReadRecord(const char* p, size_t row);

  LineCursors Advance(const Step& step, LineCursors cursors);
  void ReadBlock(const Step* step, LineCursors cursors);
  void NoteHits(uint64_t hits);

  void Study(std::string_view record);
  const char* DraftValue(PathNode* place, const char* p, int depth, Draft& draft);
  void Insert(std::vector<Step> steps);
  void Clear();

  PathNode& root_;
  RowBuilder& rows_;
  JsonScanner& scanner_;
  JsonValues& values_;
  LineBlocks lines_;

  std::deque<Step> steps_;
  Step* first_ = nullptr;

  // Misses raise the debt and hits pay it off. Too much means a rest from
  // betting, each longer than the last.
  int64_t debt_ = 0;
  uint32_t unlearned_misses_ = 0;
  uint32_t rest_records_ = 0;
  uint32_t next_rest_records_ = 0;
};

}  // namespace millrace
