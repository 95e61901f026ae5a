#pragma once

#include <cstdint>

#include "core/formats/common/format.h"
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

// Holds an input to its source's EndMark. Text has no mark.
class EndMarkRule {
 public:
  EndMarkRule(EndMark mark, const Format& format)
      : mark_(format.binary ? mark : EndMark::kIgnored) {}

  // Whether the framer is to stop at the mark.
  bool stops() const { return mark_ != EndMark::kIgnored; }

  // The verdict on an input that has closed cleanly.
  absl::Status CheckEnd(bool saw_mark) const {
    return mark_ == EndMark::kRequired && !saw_mark ? MissingEndMark() : absl::OkStatus();
  }

 private:
  EndMark mark_;
};

}  // namespace millrace
