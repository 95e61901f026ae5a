#pragma once

#include <cstring>

#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/utf8.h"
#include "core/formats/logs/record_parser.h"

namespace millrace {

// Passes zeros, byte-order marks, and the byte that ends a file under DOS.
inline const char* SkipLineFiller(const char* p) {
  while (*p == '\0' || *p == '\x1A' || std::string_view(p, kByteOrderMark.size()) == kByteOrderMark)
    p += *p == kByteOrderMark.front() ? kByteOrderMark.size() : 1;
  return p;
}

// What is wrong with a line that gives no record.
enum class LineFault : uint8_t { kNotUtf8, kDoesNotFit };

// Calls `on_record(text)` while the parser has each record of some whole, padded lines, and
// `on_fault(line, fault)` for each other line that is not blank.
template <typename OnRecord, typename OnFault>
void ForEachLogRecord(RecordParser& parser, std::string_view lines, OnRecord on_record,
                      OnFault on_fault) {
  const char* p = lines.data();
  const char* const end = p + lines.size();
  const char* invalid = FindInvalidUtf8(p, end);
  parser.Begin(lines);
  while (p < end) {
    // Files that were joined or truncated have marks and holes in front of a line.
    if (ABSL_PREDICT_FALSE(static_cast<int8_t>(*p) <= ' ')) {
      const char* const start = std::exchange(p, SkipLineFiller(p));
      if (const char* const blank = p + std::strspn(p, " \t"); *blank == '\n') p = blank + 1;
      if (p != start) continue;
    }
    const char* next = parser.Parse(p, end);
    if (ABSL_PREDICT_TRUE(next != nullptr && next <= invalid)) {
      on_record(std::string_view(p, next));
    } else {
      if (next == nullptr) next = FindAnyOf(p, '\n') + 1;
      on_fault(std::string_view(p, next),
               next > invalid ? LineFault::kNotUtf8 : LineFault::kDoesNotFit);
      if (next > invalid) invalid = FindInvalidUtf8(next, end);
    }
    p = next;
  }
}

}  // namespace millrace
