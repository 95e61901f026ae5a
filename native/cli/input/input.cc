#include "native/cli/input/input.h"

#include <algorithm>

namespace millrace {

bool Input::Next(const DecodeSpec& spec, size_t worker, Chunk& chunk) {
  chunk.morsels.clear();
  chunk.discarded_bytes = 0;
  chunk.failure = absl::OkStatus();
  if (failed_ || !Read(spec, worker, chunk)) return false;
  failed_ = !chunk.failure.ok();
  chunk.offset = offset_;
  for (const Morsel& morsel : chunk.morsels)
    offset_ += std::max<size_t>(morsel.text.size(), morsel.rows);
  return true;
}

}  // namespace millrace
