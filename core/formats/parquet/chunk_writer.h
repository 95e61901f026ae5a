#pragma once

#include <string>
#include <vector>

#include "core/formats/parquet/metadata.h"
#include "core/formats/parquet/thrift.h"
#include "core/vector/column.h"

namespace millrace::parquet {

// Gathers one column of a row group, and writes it as one page, after a dictionary if that is worth
// having.
class ChunkWriter {
 public:
  ChunkWriter(std::string name, Type type) : name_(std::move(name)), type_(type) {}

  // Its element of the schema.
  std::string Describe() const;

  void Append(const Column& column, size_t first, size_t count);
  size_t gathered_bytes() const { return gathered_bytes_; }

  // Appends the pages to `out`, which starts at `offset` in the file, and gives their entry in the
  // row group. It can then gather again.
  std::string Write(uint64_t offset, std::string& out);

  // What the pages of the last Write() would be without compression.
  uint64_t unpacked_bytes() const { return unpacked_bytes_; }

 private:
  Physical physical() const;
  void AppendValue(const Column& column, size_t row);
  void AppendInteger(int64_t value);
  void WritePage(PageType type, Encoding encoding, size_t count, std::string_view body,
                 std::string& out);
  ThriftWriter DescribeStatistics() const;

  std::string name_;
  Type type_;
  uint64_t unpacked_bytes_ = 0;

  std::vector<uint32_t> levels_;  // 1 for each row that has a value, and 0 for a null.
  WireWriter plain_;              // The values, unless they are texts or bools.
  std::vector<uint32_t> codes_;   // Those: a text's place in `labels_`, or a bool itself.
  StringDictionary labels_;
  size_t gathered_bytes_ = 0;
  Bounds numbers_;
  int64_t least_ = INT64_MAX;
  int64_t greatest_ = INT64_MIN;
};

}  // namespace millrace::parquet
