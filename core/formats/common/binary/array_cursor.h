#pragma once

#include <memory>
#include <vector>

#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/binary/frame_note.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// Some rows of one field, checked and ready to be read.
struct ArrayPart {
  size_t rows_left() const { return array.layout.rows - first; }

  FrameArray array;
  std::string_view bytes;  // Padded. The array's regions lie in them.
  Dictionary* dictionary = nullptr;
  size_t first = 0;  // The place in the array of the next row.
};

// Turns an array that is compressed or encoded into plain ones. That is most of the work of reading
// it, and so is left to workers.
class ArrayUnpacker {
 public:
  virtual ~ArrayUnpacker() = default;

  // `array` and the `bytes` that it lies in must last until the next Begin().
  virtual void Begin(const FrameArray& array, std::string_view bytes) = 0;

  // Replaces `part`, which begins as the packed array itself, with the rows that follow it. There
  // is at least one, unless the array has none. The cursor checks what it gives.
  virtual absl::Status Next(ArrayPart& part) = 0;

  // What it has unpacked beside the bytes of that part.
  virtual size_t other_bytes() const { return 0; }
};

// Steps through the rows of frames, in whichever of their arrays are wanted.
class ArrayCursor {
 public:
  // All three must last until the next call.
  void Begin(const Format& format, const Morsel& morsel, const std::vector<FrameArray>& arrays,
             Dictionaries& dictionaries);

  // Makes the part of that array have the next row, if there is one. It fails, with the names of
  // the file and the field, before any row of a damaged part has been given.
  absl::Status Prepare(size_t array);

  ArrayPart& part(size_t array) { return parts_[array]; }

  // Only parts that have been prepared move on.
  void Advance(size_t rows);

 private:
  struct Unpacking {
    std::unique_ptr<ArrayUnpacker> unpacker;  // It is kept from frame to frame, for its buffers.
    bool has_begun = false;
    size_t bytes = 0;
  };

  absl::Status Unpack(size_t array);

  const Format* format_ = nullptr;
  const Morsel* morsel_ = nullptr;
  const std::vector<FrameArray>* arrays_ = nullptr;
  std::vector<ArrayPart> parts_;
  std::vector<Unpacking> unpackings_;
  size_t unpacked_bytes_ = 0;
};

}  // namespace millrace
