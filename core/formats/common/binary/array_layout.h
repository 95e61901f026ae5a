// Where a binary frame keeps one column's values, in terms that suit every format.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/wire.h"

namespace millrace {

// How each value of an array is stored.
struct Storage {
  enum class Kind : uint8_t {
    kNull,      // Not at all: every value is missing.
    kBits,      // One bit, the lowest first.
    kSigned,    // An integer of `width` bytes, up to 32.
    kUnsigned,  // Likewise, up to 16.
    kFloat,     // IEEE 754 of 2, 4 or 8 bytes.
    kCodes,     // A uint32, with all ones for missing.
    kOffsets,   // Text between two offsets of `width` bytes.
    kViews,     // Text in or behind a view of 16 bytes.
    kCounted,   // Text after a uint32 length, which can only be read in order.
  };

  bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
  bool is_whole() const { return is_integer() && exponent == 0; }
  bool fits_int64() const { return is_whole() && (kind == Kind::kSigned ? width <= 8 : width < 8); }
  bool is_text() const { return kind >= Kind::kOffsets; }

  Kind kind = Kind::kNull;
  uint8_t width = 0;
  bool counts_days = false;  // A number is to be multiplied by the milliseconds of a day.
  bool coded = false;        // The integers are places in the column's dictionary.
  int32_t exponent = 0;      // A number is to be multiplied by ten to this power.
};

// A stretch of a morsel's text.
struct Region {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct ArrayLayout {
  void Save(WireWriter& out) const {
    out.Put(storage);
    out.Put(rows);
    out.Put(dictionary_size);
    out.PutVector(validity);
    out.Put(values);
    out.PutVector(text);
  }

  static ArrayLayout Load(WireReader& in) {
    return {in.Get<Storage>(),      in.Get<uint32_t>(), in.Get<uint32_t>(),
            in.GetVector<Region>(), in.Get<Region>(),   in.GetVector<Region>()};
  }

  Storage storage;
  uint32_t rows = 0;
  uint32_t dictionary_size = 0;  // If it is coded.
  std::vector<Region> validity;  // Its bitmap and its parents'. A zero in any means missing.
  Region values;
  std::vector<Region> text;  // What offsets or views point into.
};

// For an array that its format's ArrayUnpacker must see to first. It has not been checked.
struct ArrayPacking {
  bool empty() const { return note.empty(); }

  void Save(WireWriter& out) const {
    out.PutText(note);
    if (!empty()) out.PutText(field);
  }

  static ArrayPacking Load(WireReader& in) {
    ArrayPacking packing{std::string(in.GetText())};
    if (!packing.empty()) packing.field = in.GetText();
    return packing;
  }

  std::string note;   // For the unpacker.
  std::string field;  // Its name, for a fault.
};

// Says what a morsel of kind kDictionary holds.
struct DictionaryNote {
  std::string Write() const {
    WireWriter out;
    out.Put(column);
    out.Put(replaces);
    array.Save(out);
    packing.Save(out);
    return std::move(out).Take();
  }

  static DictionaryNote Read(std::string_view note) {
    WireReader in(note);
    return {in.Get<uint32_t>(), in.Get<bool>(), ArrayLayout::Load(in), ArrayPacking::Load(in)};
  }

  uint32_t column = 0;    // The place of its array in a frame.
  bool replaces = false;  // Otherwise its values follow those that came before.
  ArrayLayout array;
  ArrayPacking packing;
};

}  // namespace millrace
