// The general way to read a JSON record. It alone follows `rows`, settles duplicate keys, and
// reports bad values, unmatched records and novelty.

#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/json/json_values.h"

namespace millrace {

class GeneralReader {
 public:
  // All three must outlive this.
  GeneralReader(const DecodeSpec& spec, JsonValues& values, RejectLog& rejects);

  // The record's.
  PathNode& root() { return levels_.front().root; }

  // Makes the next records elements of the arrays in `heads`, as JsonRecords has them. Those must
  // last while the records are read.
  void Enter(std::span<const PaddedBuffer> heads);

  // Validates the record at `p`, as a step of the scanner does.
  const char* Read(const char* p) { return ReadLevel(start_, values_.scanner, p, 0); }

  // Commits the rows of the record just read. Returns whether its layout is worth learning.
  bool Store(std::string_view record);

 private:
  // The record, or an element of an array in `rows`.
  struct Level {
    PathNode root;
    PathNode* array = nullptr;  // The next array, if there is one.
    uint64_t readings = 0;
    bool novel = false;
  };

  struct Place {
    const PathNode* node;
    size_t level;
  };

  struct Source {
    std::vector<Place> places;  // Best first.

    // What was last done for the column.
    const PathNode* node = nullptr;
    uint64_t reading = 0;
    std::string_view fault;
    std::string unreadable;  // Enough of it for a sample.
  };

  const char* ReadLevel(size_t level, JsonScanner& scanner, const char* p, int depth);
  bool StoreElements(std::string_view record, size_t level);
  bool StoreRow(std::string_view record);
  void StoreColumn(std::string_view record, uint32_t column);

  const DecodeSpec& spec_;
  JsonValues& values_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  std::deque<Level> levels_;
  std::vector<Source> sources_;  // For each column.
  std::string scratch_;

  size_t start_ = 0;                    // The level of the records.
  std::vector<uint32_t> head_columns_;  // Those with a place outside it.
};

}  // namespace millrace
