// The parts of a Parquet file's metadata that Millrace reads.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/base/limits.h"
#include "core/base/status.h"

namespace millrace::parquet {

// It starts a file, and ends it after the footer and the footer's length.
inline constexpr std::string_view kMagic = "PAR1";
inline constexpr std::string_view kEncryptedMagic = "PARE";
inline constexpr size_t kTailBytes = sizeof(uint32_t) + kMagic.size();

// The numbers of these enums are the format's own. A file may hold any other.
enum class Physical : uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixedByteArray
};
enum class Repetition : uint8_t { kRequired, kOptional, kRepeated };
enum class Compression : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };
enum class PageType : uint8_t { kData, kIndex, kDictionary, kDataV2 };
enum class Encoding : uint8_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDelta = 5,
  kDeltaLengths = 6,
  kDeltaBytes = 7,
  kDictionary = 8,
  kByteStreamSplit = 9,
};
enum class Logical : uint8_t {
  kNone = 0,
  kString = 1,
  kMap = 2,
  kList = 3,
  kEnum = 4,
  kDecimal = 5,
  kDate = 6,
  kTime = 7,
  kTimestamp = 8,
  kInterval = 9,  // It exists only as an older "converted type".
  kInteger = 10,
  kNull = 11,
  kJson = 12,
  kUuid = 14,
  kFloat16 = 15,
  kVariant = 16,
};

// A node of the schema, which is a tree in preorder.
struct SchemaElement {
  std::string_view name;
  std::optional<Physical> physical;  // A group has none.
  Repetition repetition = Repetition::kRequired;
  int64_t children = 0;
  int64_t length = 0;  // Of a fixed byte array.
  Logical logical = Logical::kNone;
  int64_t scale = 0;  // Decimal places: of a decimal, or of the seconds of a time.
  int64_t precision = 0;
  bool is_signed = true;
  bool is_utc = true;
};

// Its texts are views of the bytes that it was read from, as are those of all that follow.
struct Footer {
  // Nothing unless `bytes` are just one.
  static std::optional<Footer> Read(std::string_view bytes);

  // One that has only this schema.
  std::string WithoutRows() const;

  std::vector<SchemaElement> schema;
  std::string_view schema_bytes;
  int64_t rows = 0;
  std::vector<std::string_view> row_groups;  // They are read one at a time, as they may be many.
};

// The pages of one column in one row group.
struct ColumnChunk {
  Physical physical = Physical::kBoolean;
  Compression compression = Compression::kNone;
  int64_t offset = 0;
  int64_t size = 0;
  int64_t values = 0;
  bool is_encrypted = false;
  bool is_elsewhere = false;  // In another file.

  // In the plain encoding. The older form of these is in the order of signed numbers.
  std::string_view min, max;
  std::string_view signed_min, signed_max;
};

struct RowGroup {
  static std::optional<RowGroup> Read(std::string_view bytes);

  int64_t rows = 0;
  std::vector<ColumnChunk> columns;
};

struct PageHeader {
  // Nothing if the one that starts `bytes` is damaged or cut short. No size is negative.
  static std::optional<PageHeader> Read(std::string_view bytes);

  bool has_rows() const { return type == PageType::kData || type == PageType::kDataV2; }
  bool is_coded() const {
    return encoding == Encoding::kDictionary || encoding == Encoding::kPlainDictionary;
  }

  size_t header_bytes = 0;
  PageType type = PageType::kIndex;
  uint32_t packed_bytes = 0;
  uint32_t unpacked_bytes = 0;
  std::optional<uint32_t> checksum;
  uint32_t values = 0;  // With the nulls.
  Encoding encoding = Encoding::kPlain;
  Encoding level_encoding = Encoding::kRle;

  // Version 2 has its levels in front of what is compressed.
  uint32_t repetition_bytes = 0;
  uint32_t definition_bytes = 0;
  bool is_compressed = true;
};

inline absl::Status Damaged(std::string_view fault) {
  return BadInput("the Parquet file is damaged: ", fault);
}

}  // namespace millrace::parquet
