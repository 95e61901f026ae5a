#include "core/formats/parquet/chunk_writer.h"

#include <algorithm>
#include <bit>

#include "core/base/codecs.h"
#include "core/formats/common/output/columnar.h"
#include "core/formats/parquet/bit_packing.h"

namespace millrace::parquet {
namespace {

// A union, whose one field is a struct.
ThriftWriter OneOf(int id, ThriftWriter fields = {}) {
  ThriftWriter choice;
  choice.Struct(id, std::move(fields));
  return choice;
}

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace

Physical ChunkWriter::physical() const {
  if (IsString(type_)) return Physical::kByteArray;
  switch (type_) {
    case Type::kNumber: return Physical::kDouble;
    case Type::kBool: return Physical::kBoolean;
    case Type::kHugeInt: return Physical::kFixedByteArray;
    default: return Physical::kInt64;
  }
}

// Older readers go by the "converted type", in field 6.
std::string ChunkWriter::Describe() const {
  constexpr int kConvertedUtf8 = 0;
  constexpr int kConvertedDecimal = 5;
  constexpr int kConvertedMicroseconds = 10;
  constexpr int kMicrosecondUnit = 2;
  ThriftWriter element;
  element.I32(1, NumberOf(physical()));
  if (type_ == Type::kHugeInt) element.I32(2, sizeof(Int128));
  element.I32(3, NumberOf(Repetition::kOptional));
  element.Binary(4, name_);
  ThriftWriter details;
  Logical logical = Logical::kNone;
  if (IsString(type_)) {
    logical = Logical::kString;
    element.I32(6, kConvertedUtf8);
  } else if (type_ == Type::kDate) {
    logical = Logical::kTimestamp;
    element.I32(6, kConvertedMicroseconds);
    details.Bool(1, /*value=*/true);
    details.Struct(2, OneOf(kMicrosecondUnit));
  } else if (type_ == Type::kHugeInt) {
    logical = Logical::kDecimal;
    element.I32(6, kConvertedDecimal);
    element.I32(7, 0);
    element.I32(8, kDecimalDigits);
    details.I32(1, 0);
    details.I32(2, kDecimalDigits);
  }
  if (logical != Logical::kNone)
    element.Struct(10, OneOf(static_cast<int>(logical), std::move(details)));
  return std::move(element).Finish();
}

void ChunkWriter::Append(const Column& column, size_t first, size_t count) {
  gathered_bytes_ += count * sizeof(double);
  for (size_t row = first; row < first + count; ++row) {
    if (levels_.emplace_back(column.Has(row)) != 0) AppendValue(column, row);
  }
}

void ChunkWriter::AppendValue(const Column& column, size_t row) {
  switch (type_) {
    case Type::kNumber:
      numbers_.Include(column.numbers[row]);
      return plain_.Put(column.numbers[row]);
    case Type::kBool: return codes_.push_back(column.numbers[row] == 1);
    case Type::kDate: return AppendInteger(Microseconds(column.numbers[row]));
    case Type::kInteger: return AppendInteger(column.integers[row]);
    case Type::kHugeInt:
      std::ranges::reverse_copy(BytesOf(column.huge_integers[row]), plain_.Extend(sizeof(Int128)));
      return;
    case Type::kCategory:
    case Type::kText:
      gathered_bytes_ += column.Text(row).size();
      return codes_.push_back(labels_.Intern(column.Text(row)) - 1);
  }
}

void ChunkWriter::AppendInteger(int64_t value) {
  least_ = std::min(least_, value);
  greatest_ = std::max(greatest_, value);
  plain_.Put(value);
}

std::string ChunkWriter::Write(uint64_t offset, std::string& out) {
  const size_t start = out.size();
  unpacked_bytes_ = 0;
  const uint32_t distinct = labels_.size() - 1;
  const bool has_dictionary = distinct > 0 && 2 * distinct <= codes_.size();
  if (has_dictionary) {
    WireWriter values;
    for (uint32_t code = 1; code <= distinct; ++code) values.PutText(labels_[code]);
    WritePage(PageType::kDictionary, Encoding::kPlain, distinct, std::move(values).Take(), out);
  }

  WireWriter page;
  page.PutSized([&] { WriteRuns(levels_, 1, page); });
  if (has_dictionary) {
    const auto width = static_cast<uint8_t>(std::bit_width(std::max(distinct - 1, 1U)));
    page.Put(width);
    WriteRuns(codes_, width, page);
  } else if (type_ == Type::kBool) {
    char* const bits = page.Extend((codes_.size() + 7) / 8);
    for (size_t i = 0; i < codes_.size(); ++i)
      bits[i / 8] |= static_cast<char>(codes_[i] << (i % 8));
  } else {
    for (const uint32_t code : codes_) page.PutText(labels_[code + 1]);
    page.PutArray<char>(std::exchange(plain_, {}).Take());
  }
  const uint64_t rows_offset = offset + out.size();
  const Encoding encoding = has_dictionary ? Encoding::kDictionary : Encoding::kPlain;
  WritePage(PageType::kData, encoding, levels_.size(), std::move(page).Take(), out);

  std::vector<std::string> encodings = {ThriftWriter::IntegerElement(NumberOf(Encoding::kPlain)),
                                        ThriftWriter::IntegerElement(NumberOf(Encoding::kRle))};
  if (has_dictionary) encodings.push_back(ThriftWriter::IntegerElement(NumberOf(encoding)));
  ThriftWriter metadata;
  metadata.I32(1, NumberOf(physical()));
  metadata.List(2, ThriftType::kI32, encodings);
  metadata.List(3, ThriftType::kBinary, {ThriftWriter::BinaryElement(name_)});
  metadata.I32(4, NumberOf(Compression::kSnappy));
  metadata.I64(5, std::ssize(levels_));
  metadata.I64(6, NumberOf(unpacked_bytes_));
  metadata.I64(7, NumberOf(out.size() - start));
  metadata.I64(9, NumberOf(rows_offset));
  if (has_dictionary) metadata.I64(11, NumberOf(offset + start));
  metadata.Struct(12, DescribeStatistics());
  ThriftWriter chunk;
  chunk.I64(2, 0);
  chunk.Struct(3, std::move(metadata));

  const uint64_t unpacked_bytes = unpacked_bytes_;
  *this = ChunkWriter(name_, type_);
  unpacked_bytes_ = unpacked_bytes;
  return std::move(chunk).Finish();
}

void ChunkWriter::WritePage(PageType type, Encoding encoding, size_t count, std::string_view body,
                            std::string& out) {
  const std::string packed = Codecs::Get()->CompressWithSnappy(body);
  ThriftWriter details;
  details.I32(1, NumberOf(count));
  details.I32(2, NumberOf(encoding));
  if (type == PageType::kData) {
    details.I32(3, NumberOf(Encoding::kRle));
    details.I32(4, NumberOf(Encoding::kRle));
  }
  ThriftWriter header;
  header.I32(1, NumberOf(type));
  header.I32(2, std::ssize(body));
  header.I32(3, std::ssize(packed));
  header.I32(4, static_cast<int32_t>(Codecs::Get()->Crc32(packed)));
  header.Struct(type == PageType::kData ? 5 : 7, std::move(details));
  const std::string head = std::move(header).Finish();
  absl::StrAppend(&out, head, packed);
  unpacked_bytes_ += head.size() + body.size();
}

ThriftWriter ChunkWriter::DescribeStatistics() const {
  ThriftWriter statistics;
  statistics.I64(3, std::ranges::count(levels_, 0U));
  if (least_ <= greatest_) {
    statistics.Binary(5, BytesOf(greatest_));
    statistics.Binary(6, BytesOf(least_));
  } else if (!numbers_.empty()) {
    // Either zero may be among them.
    statistics.Binary(5, BytesOf(numbers_.max == 0 ? 0.0 : numbers_.max));
    statistics.Binary(6, BytesOf(numbers_.min == 0 ? -0.0 : numbers_.min));
  }
  return statistics;
}

}  // namespace millrace::parquet
