// What the core leaves to its host, and a page gets from JavaScript.

#pragma once

#include "native/base/block_codecs.h"

namespace millrace {

void TranscodeWithIconv();
void MatchWithRe2();
void LoadZonesFromSystem();

// A program calls this before it starts any thread.
inline void UseNativeLibraries() {
  TranscodeWithIconv();
  MatchWithRe2();
  LoadZonesFromSystem();
  Codecs::Set(&LibraryCodecs());
}

}  // namespace millrace
