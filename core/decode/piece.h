#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/wire.h"

namespace millrace {

// A stretch of input that a Splitter has cut off. It carries all that a Decoder
// needs, so any worker can take it.
struct Piece {
  enum class Kind : uint8_t {
    kRecords,  // Whole records. `note` is for the format's decoder.
    kSkipped,  // One title or header.
    kBad,      // The start of one bad record. `note` is the reason.
  };

  void Save(WireWriter& out) const {
    out.Put(kind);
    out.PutText(note);
    out.PutText(text);
  }

  // `text` is a view of the reader's input.
  static Piece Load(WireReader& in) {
    return {.kind = in.Get<Kind>(), .note = std::string(in.GetText()), .text = in.GetText()};
  }

  Kind kind = Kind::kRecords;
  std::string note;
  std::string_view text;  // Followed by kPaddingBytes that can be read.
  uint64_t line = 0;      // Of its first byte, from 1; 0 unless lines are counted.
};

}  // namespace millrace
