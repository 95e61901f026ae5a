#pragma once

#include "core/formats/common/splitter.h"

namespace millrace {

// A morsel of records is whole lines, with every part of any that a container's runtime has split.
std::unique_ptr<Splitter> CreateLineSplitter(const DecodeSpec& spec);

// Likewise where some lines belong to the one before. A record then waits for the next to
// begin, or for a pause in anything but a file.
std::unique_ptr<Splitter> CreateEntrySplitter(const DecodeSpec& spec);

// As Format::take_head, for each of those.
std::optional<Morsel> TakeLines(Morsel& morsel, size_t bytes);
std::optional<Morsel> TakeEntries(Morsel& morsel, size_t bytes);

// The end of the entry whose first line ends just before `p`. Whole lines go on to `end`.
// It has indented lines, and `with_traces`, the other lines of a stack trace.
const char* SkipContinuations(const char* p, const char* end, bool with_traces);

}  // namespace millrace
