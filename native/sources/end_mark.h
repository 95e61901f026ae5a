#pragma once

#include <cstdint>

#include "core/protocol/target.h"

namespace millrace {

// What a binary format's end mark means to a source.
enum class EndMark : uint8_t {
  kIgnored,   // Another schema may follow, as in a file.
  kFinal,     // It ends the input, whose socket need not close.
  kRequired,  // Also, an input that closes without it was lost.
};

// `target` is from CheckTarget().
inline EndMark EndMarkOf(const Json& target) {
  if (target["endMark"].is_null()) return EndMark::kIgnored;
  return target["endMark"].text() == "required" ? EndMark::kRequired : EndMark::kFinal;
}

// The verdict on an input that has closed cleanly, by its Splitter or RecordFramer. Text has no
// mark.
template <typename Input>
absl::Status CheckEnd(EndMark mark, const Input& input) {
  return mark == EndMark::kRequired && input.is_unfinished() ? MissingEndMark() : absl::OkStatus();
}

}  // namespace millrace
