#include "native/cli/input/input.h"

#include <algorithm>

namespace millrace {

bool Input::Next(const DecodeSpec& spec, size_t worker, Chunk& chunk) {
  chunk.pieces.clear();
  chunk.discarded_bytes = 0;
  chunk.failure = absl::OkStatus();
  if (failed_ || !Read(spec, worker, chunk)) return false;
  failed_ = !chunk.failure.ok();
  chunk.offset = offset_;
  for (const Piece& piece : chunk.pieces)
    offset_ += std::max<size_t>(piece.text.size(), piece.rows);
  return true;
}

}  // namespace millrace
