#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace millrace {

// Knows the text that one address has given, and finds what is new when it is given again.
//
// It keeps the text's start, which shows at once that a live feed has gone on to other records.
// Of the rest it keeps a hash at each power of two, so a change is found within twice its offset.
class Download {
 public:
  enum class Match : uint8_t {
    kSame,
    kOther,    // It differs near its start. It is now the known text, and none of it is lost.
    kChanged,  // It differs after more than can be given back. Nothing is known any longer.
  };

  // What a part of the text comes to, however the text was cut.
  struct Reading {
    Match match = Match::kSame;
    size_t repeated = 0;  // Bytes at the part's start that are not new.
    std::string lead;     // With kOther, the bytes before the part, which had seemed not to be.
  };

  // Journals keep this form. Null is a text that has not begun.
  static Download FromJson(const Json& json);
  Json ToJson() const;

  // The next part starts the text again, or follows all that is known.
  void Rewind() { seen_ = {}; }
  void Resume() { seen_ = known_; }

  Reading Read(std::string_view part);

  uint64_t length() const { return known_.length; }
  uint64_t offset() const { return seen_.length; }
  bool caught_up() const { return seen_.length == known_.length; }

 private:
  // A hash that does not depend on how its text was cut.
  struct Digest {
    friend bool operator==(const Digest&, const Digest&) = default;

    void Add(std::string_view text);

    uint64_t length = 0;
    uint64_t hash = 0;
    uint64_t word = 0;  // The bytes since the last multiple of eight.
  };

  bool AgreesAtMark() const;
  void Extend(std::string_view text);

  std::string start_;
  std::vector<uint64_t> marks_;
  Digest known_;
  Digest seen_;  // Since Rewind().
};

}  // namespace millrace
