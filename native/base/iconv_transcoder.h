#pragma once

namespace millrace {

// Has iconv serve the option `encoding`. To be called before any thread starts.
void TranscodeWithIconv();

}  // namespace millrace
