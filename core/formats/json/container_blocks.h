// Reading an object or array from each line of a block: the first item of each, then the second.
// Those that have ended are parted from the rest without a branch, so their lengths may vary.
//
// Each of these gives the lines that it has read, and sets the others aside.

#pragma once

#include "absl/functional/function_ref.h"
#include "core/formats/common/lines/line_blocks.h"
#include "core/formats/json/json_values.h"

namespace millrace {

// From the opening brackets of containers that are not empty. `read_item` starts at the bracket or
// comma before an item.
LineCursors ReadContainers(LineBlocks& lines, LineCursors cursors, char close,
                           absl::FunctionRef<LineCursors(LineCursors)> read_item);

// From unwanted values, which are likely to be arrays and lie in `depth` containers.
LineCursors SkipArrays(LineBlocks& lines, LineCursors cursors, int depth, JsonValues& values);

}  // namespace millrace
