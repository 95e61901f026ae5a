#include "core/vector/batch_bytes.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"

namespace millrace {

std::string BatchToBytes(const RecordBatch& rows) {
  WireWriter out;
  rows.Save(out);
  return std::move(out).Take();
}

absl::StatusOr<RecordBatch> BatchFromBytes(std::string_view bytes, const Schema& schema) {
  WireReader in(bytes);
  RecordBatch rows = RecordBatch::Load(in, schema.types());
  if (!in.ok() || !in.done()) return BadInput("the rows do not match their columns");
  const auto is_flag = [](double value) { return value == 0 || value == 1 || IsMissing(value); };
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema.types()[i] == Type::kBool && !std::ranges::all_of(rows.columns[i]->numbers, is_flag))
      return BadInput("the column ", Quoted(schema.names()[i]),
                      " is of bools, but has a number other than 1 or 0");
  }
  return rows;
}

}  // namespace millrace
