// A stream that merges rows must tell a field that is null from one that is absent. So between its
// decoder and its table, which may have the journal between them, a null is a reserved value.

#pragma once

#include "core/vector/column.h"

namespace millrace {

void MarkCleared(Column& column, size_t row);

// Makes those of a batch's rows missing again, and gives them.
Mask UnmarkCleared(Column& column, size_t offset, size_t size);

}  // namespace millrace
