#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "core/vector/column_writer.h"

namespace millrace {

// The dictionary of one column of an output, and how much of it the receiver has.
class SentDictionary {
 public:
  // The places in labels() of some rows' strings, with all ones for missing. They last
  // until the next call.
  std::span<const uint32_t> Encode(const Column& from, size_t first, size_t count) {
    column_.Resize(0);
    for (size_t done = 0; done < count; done += kBatchRows) {
      const size_t size = std::min(kBatchRows, count - done);
      writer_.Append(from.From(first + done), size, Mask::All(size), column_);
    }
    for (uint32_t& code : column_.codes) --code;
    return column_.codes;
  }

  // The label at place `i` has the code `i + 1` here.
  StringDictionary& labels() const { return *column_.labels; }

  // The code of the first label added since the last call.
  uint32_t TakeFirstUnsent() { return std::exchange(first_unsent_, labels().size()); }

 private:
  Column column_{Type::kCategory};
  ColumnWriter writer_{Type::kCategory};
  uint32_t first_unsent_ = 1;
};

}  // namespace millrace
