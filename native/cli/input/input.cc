#include "native/cli/input/input.h"

#include <algorithm>

namespace millrace {

bool Input::Next(const DecodeSpec& spec, Chunk& chunk) {
  chunk.morsels.clear();
  chunk.ends_input = chunk.is_paused = false;
  chunk.discarded_bytes = 0;
  chunk.failure = absl::OkStatus();
  if (failed_ || !Read(spec, chunk)) return false;
  failed_ = !chunk.failure.ok();
  chunk.offset = offset_;
  for (const Morsel& morsel : chunk.morsels)
    offset_ += std::max<size_t>(morsel.text.size(), morsel.rows);
  return true;
}

void Input::Rewind() {
  offset_ = 0;
  failed_ = false;
  Restart();
}

}  // namespace millrace
