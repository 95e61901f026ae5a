#include "core/formats/common/output/encoder.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace millrace {
namespace {

// What a binary format spends on a row, beyond its text and bitmaps.
uint64_t FixedRowBytes(const RecordBatch& rows) {
  uint64_t bytes = 0;
  for (const auto& column : rows.columns)
    bytes += column->physical == PhysicalType::kInt128 ? sizeof(Int128) : sizeof(double);
  return bytes;
}

// As if each of its labels were new.
uint64_t RowBytes(const RecordBatch& rows, size_t row) {
  uint64_t bytes = FixedRowBytes(rows);
  for (const auto& column : rows.columns) {
    if (column->is_string()) bytes += (*column->labels)[column->codes[row]].size();
  }
  return bytes;
}

// No row takes more than this.
uint64_t WidestRowBound(const RecordBatch& rows, size_t count) {
  uint64_t bytes = FixedRowBytes(rows);
  for (const auto& column : rows.columns) {
    if (!column->is_string()) continue;
    const StringDictionary& labels = *column->labels;
    if (labels.size() > count + 1) return UINT32_MAX;  // Not worth the search.
    size_t longest = 0;
    for (uint32_t code = 1; code < labels.size(); ++code)
      longest = std::max(longest, labels[code].size());
    bytes += longest;
  }
  return bytes;
}

}  // namespace

absl::Status Encoder::Check(const RecordBatch& rows) const {
  if (WidestRowBound(rows, rows.rows()) <= kMaxSentRowBytes) return absl::OkStatus();
  for (size_t row = 0; row < rows.rows(); ++row) {
    if (RowBytes(rows, row) > kMaxSentRowBytes)
      return LimitExceeded("row ", row, " passes the limit of 128 MiB for a row that is sent");
  }
  return absl::OkStatus();
}

size_t Encoder::WriteSome(const RecordBatch& rows, size_t first, size_t end, Messages& out) {
  const size_t most = std::min(end - first, kSentFrameRows);
  size_t count = most;
  if (WidestRowBound(rows, most) * most > kSentFrameBytes) {
    uint64_t bytes = RowBytes(rows, first);
    for (count = 1; count < most; ++count) {
      bytes += RowBytes(rows, first + count);
      if (bytes > kSentFrameBytes) break;
    }
  }
  WriteFrame(rows, first, count, out);
  return count;
}

absl::Status Encoder::Write(const RecordBatch& rows, Messages& out) {
  MR_RETURN_IF_ERROR(Check(rows));
  for (size_t row = 0; row < rows.rows();) row += WriteSome(rows, row, rows.rows(), out);
  return absl::OkStatus();
}

absl::StatusOr<std::string> EncodeWhole(const Format& format, const Schema& schema,
                                        const RecordBatch& rows) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(format, schema);
  Messages messages;
  encoder->Begin(messages);
  MR_RETURN_IF_ERROR(encoder->Write(rows, messages));
  encoder->End(messages);
  return absl::StrJoin(messages, "");
}

}  // namespace millrace
