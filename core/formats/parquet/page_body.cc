#include "core/formats/parquet/page_body.h"

#include <bit>

#include "core/base/codecs.h"
#include "core/base/failure.h"
#include "core/formats/parquet/bit_packing.h"
#include "core/formats/parquet/page_values.h"

namespace millrace::parquet {
namespace {

// Hadoop puts two big-endian sizes before each block, but others have used its number for one bare
// block.
bool DecompressHadoopLz4(std::string_view packed, std::span<char> out) {
  WireReader in(packed);
  std::span<char> rest = out;
  while (!in.done()) {
    const uint32_t size = __builtin_bswap32(in.GetSize());
    const std::string_view block = in.Skip(__builtin_bswap32(in.GetSize()));
    in.Require(in.ok() && size <= rest.size() &&
               Codecs::Get()->Decompress(Codec::kLz4Block, block, rest.first(size)));
    if (in.ok()) rest = rest.subspan(size);
  }
  return (in.ok() && rest.empty()) || Codecs::Get()->Decompress(Codec::kLz4Block, packed, out);
}

bool DecompressPage(Compression compression, std::string_view packed, std::span<char> out) {
  switch (compression) {
    case Compression::kSnappy: return Codecs::Get()->Decompress(Codec::kSnappy, packed, out);
    case Compression::kGzip: return Codecs::Get()->Decompress(Codec::kGzip, packed, out);
    case Compression::kZstd: return Codecs::Get()->Decompress(Codec::kZstd, packed, out);
    case Compression::kLz4: return Codecs::Get()->Decompress(Codec::kLz4Block, packed, out);
    case Compression::kHadoopLz4: return DecompressHadoopLz4(packed, out);
    default: return false;
  }
}

}  // namespace

absl::Status PageBody::Open(const Leaf& leaf, Compression compression, const PageHeader& header,
                            std::string_view packed) {
  if (header.checksum && *header.checksum != Codecs::Get()->Crc32(packed))
    return BadInput("a page does not match its checksum");
  if (header.type == PageType::kDictionary)
    return Decompress(compression, packed, header.unpacked_bytes);
  if (!header.has_rows() || header.values == 0) return absl::OkStatus();
  MR_RETURN_IF_ERROR(CheckPageBytes(header.values));

  std::string_view levels;
  if (header.type == PageType::kDataV2) {
    const uint64_t level_bytes = uint64_t{header.repetition_bytes} + header.definition_bytes;
    if (level_bytes > std::min<size_t>(packed.size(), header.unpacked_bytes))
      return BadInput("a page is shorter than its levels");
    levels = packed.substr(header.repetition_bytes, header.definition_bytes);
    MR_RETURN_IF_ERROR(Decompress(header.is_compressed ? compression : Compression::kNone,
                                  packed.substr(level_bytes), header.unpacked_bytes - level_bytes));
  } else {
    MR_RETURN_IF_ERROR(Decompress(compression, packed, header.unpacked_bytes));
    if (leaf.full_level > 0) {
      if (header.level_encoding != Encoding::kRle)
        return Unsupported("its nulls are in an encoding from before 2013");
      WireReader in(data_);
      levels = in.GetText();
      data_.remove_prefix(data_.size() - in.remaining());
    }
  }
  return ReadLevels(levels, leaf.full_level, header.values);
}

// `size` is what it should come to.
absl::Status PageBody::Decompress(Compression compression, std::string_view packed, size_t size) {
  unpacked_.Clear();
  data_ = packed;
  if (compression == Compression::kNone || (size == 0 && packed.empty())) return absl::OkStatus();
  MR_RETURN_IF_ERROR(CheckPageBytes(size));
  if (!DecompressPage(compression, packed, {unpacked_.Reserve(size), size}))
    return BadInput("a compressed page is damaged");
  unpacked_.Commit(size);
  data_ = unpacked_.view();
  return absl::OkStatus();
}

absl::Status PageBody::ReadLevels(std::string_view levels, uint8_t full, size_t rows) {
  present_.clear();
  count_ = rows;
  if (full == 0) return absl::OkStatus();
  const auto width = static_cast<unsigned>(std::bit_width(full));
  WireReader in(levels);
  if (const std::optional<uint32_t> level = PeekConstant(in, width, rows);
      level && *level <= full) {
    count_ = *level == full ? rows : 0;
    return absl::OkStatus();
  }
  present_.resize(rows);
  ReadRuns(in, width, std::span(present_));
  uint32_t count = 0;
  uint8_t highest = 0;
  for (uint8_t& level : present_) {
    highest = std::max(highest, level);
    level = level == full;
    count += level;
  }
  if (!in.ok() || highest > full) return BadInput("a page's nulls are damaged");
  if (count == rows) present_.clear();
  count_ = count;
  return absl::OkStatus();
}

}  // namespace millrace::parquet
