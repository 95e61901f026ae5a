// The records in a morsel of either JSON format, for those who look at them but make no rows.

#pragma once

#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/base/padded_buffer.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// `record` is one valid value in padded UTF-8, for a JsonScanner that is neither strict nor for a
// single line, at depth 0.
//
// `heads` is empty unless a record was too long to hold. `record` is then an element of the array
// that spec.rows[heads.size() - 1] leads to, so its level is heads.size(). Each head is such a
// value too: what came before that array at its own level, with the array left empty.
using JsonRecordVisitor =
    absl::FunctionRef<void(std::string_view record, std::span<const PaddedBuffer> heads)>;

// Visits just the records that a decoder with an open spec reads. `morsel` is of kind kRecords.
void ForEachJsonRecord(const DecodeSpec& spec, const Morsel& morsel, JsonRecordVisitor visit);

}  // namespace millrace
