#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/binary/frame_note.h"

namespace millrace {

// Reads one field of a frame a batch at a time, whether or not it has a dictionary.
class FieldReader {
 public:
  // Some rows as a plain array, in which they start at `first`. It lasts until the next is made.
  struct Run {
    ArrayView array;
    size_t first;
  };

  // `dictionary` must have every value that the array refers to. All must outlive this.
  FieldReader(const FrameArray& array, std::string_view bytes, const Dictionary& dictionary)
      : array_(array), bytes_(bytes), dictionary_(dictionary) {}

  // Whether its values must all be missing. Nothing else but HasValue() may then be called.
  bool is_blank() const {
    return array_.field.storage.kind == Storage::Kind::kNull ||
           (array_.layout.storage.coded && array_.layout.dictionary_size == 0);
  }

  bool HasValue();

  // For a field that is not of strings.
  Run Numbers(size_t first, size_t count);

  // Calls `visit(i, text)` if row `first + i` has a value, which may be of any type.
  void ForEachText(size_t first, size_t count,
                   absl::FunctionRef<void(size_t, std::string_view)> visit);

 private:
  std::span<const uint32_t> Codes(size_t first, size_t count);

  const FrameArray& array_;
  std::string_view bytes_;
  const Dictionary& dictionary_;
  std::vector<uint32_t> codes_;
  ArrayLayout gathered_;
  std::string gathered_bytes_;
};

}  // namespace millrace
