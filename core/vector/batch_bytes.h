// Rows as they cross to and from a host that can only move bytes, in the layout of
// RecordBatch::Save(). These bytes are never stored.

#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/vector/record_batch.h"
#include "core/vector/schema.h"

namespace millrace {

std::string BatchToBytes(const RecordBatch& rows);

// Returns BadInput unless `bytes` are exactly rows of `schema`.
absl::StatusOr<RecordBatch> BatchFromBytes(std::string_view bytes, const Schema& schema);

}  // namespace millrace
