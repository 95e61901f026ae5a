#include "core/formats/parquet/page_unpacker.h"

#include <bit>

#include "core/base/codecs.h"
#include "core/formats/common/binary/array_view.h"
#include "core/formats/parquet/bit_packing.h"
#include "core/formats/parquet/page_values.h"
#include "core/formats/parquet/slice.h"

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

class PageUnpacker final : public ArrayUnpacker {
 public:
  void Begin(const FrameArray& array, std::string_view bytes) override {
    const auto note = WireReader(array.packing.note).Get<ChunkNote>();
    leaf_ = note.leaf;
    compression_ = static_cast<Compression>(note.head.compression);
    earlier_rows_ = note.head.earlier_rows;
    field_ = array.field;
    pages_ = bytes.substr(array.layout.values.offset, array.layout.values.size);
    dictionary_.reset();
    dictionary_bytes_ = 0;
  }

  absl::Status Next(ArrayPart& part) override {
    while (true) {
      const std::optional<PageHeader> header = PageHeader::Read(pages_);
      if (!header || header->packed_bytes > pages_.size() - header->header_bytes)
        return BadInput("it has fewer values than rows");
      const std::string_view body = pages_.substr(header->header_bytes, header->packed_bytes);
      pages_.remove_prefix(header->header_bytes + body.size());
      if (header->checksum && *header->checksum != Codecs::Get()->Crc32(body))
        return BadInput("a page does not match its checksum");
      if (header->type == PageType::kDictionary) MR_RETURN_IF_ERROR(ReadDictionary(*header, body));
      if (!header->has_rows() || header->values == 0) continue;
      if (earlier_rows_ >= header->values)
        return BadInput("its pages do not line up with its rows");
      part.first = std::exchange(earlier_rows_, 0);
      return ReadRows(*header, body, part);
    }
  }

  size_t other_bytes() const override { return dictionary_bytes_ + page_.size() + present_.size(); }

 private:
  // `size` is what it should come to.
  absl::StatusOr<std::string_view> Unpacked(std::string_view packed, size_t size,
                                            bool is_compressed) {
    if (compression_ == Compression::kNone || !is_compressed || (size == 0 && packed.empty()))
      return packed;
    MR_RETURN_IF_ERROR(CheckPageBytes(size));
    page_.Clear();
    if (!DecompressPage(compression_, packed, {page_.Reserve(size), size}))
      return BadInput("a compressed page is damaged");
    page_.Commit(size);
    return page_.view();
  }

  absl::Status ReadDictionary(const PageHeader& header, std::string_view body) {
    if (dictionary_) return BadInput("it has two dictionaries");
    MR_ASSIGN_OR_RETURN(const std::string_view data, Unpacked(body, header.unpacked_bytes, true));
    MR_RETURN_IF_ERROR(
        values_.Decode(leaf_, field_.storage, Encoding::kPlain, data, header.values));
    ArrayLayout layout{.storage = field_.storage};
    MR_ASSIGN_OR_RETURN(const std::string_view bytes, values_.Arrange({}, layout));
    MR_RETURN_IF_ERROR(ArrayView(layout, bytes).Check().status());
    dictionary_.emplace().Append(layout, bytes);
    dictionary_bytes_ = bytes.size();
    return absl::OkStatus();
  }

  absl::Status ReadRows(const PageHeader& header, std::string_view body, ArrayPart& part) {
    MR_RETURN_IF_ERROR(CheckPageBytes(header.values));
    std::string_view levels;
    MR_ASSIGN_OR_RETURN(const std::string_view data, SplitPage(header, body, levels));
    MR_ASSIGN_OR_RETURN(const size_t count, ReadLevels(levels, header.values));

    part.array.field = field_;
    ArrayLayout& layout = part.array.layout = {.storage = field_.storage, .rows = header.values};
    if (count == 0) {
      layout.storage = part.array.field.storage = {};
      part.bytes = data;
      return absl::OkStatus();
    }
    if (header.encoding == Encoding::kDictionary || header.encoding == Encoding::kPlainDictionary) {
      if (!dictionary_) return BadInput("its dictionary is missing");
      MR_RETURN_IF_ERROR(values_.DecodeCodes(data, count));
      layout.storage = {.kind = Storage::Kind::kUnsigned,
                        .width = static_cast<uint8_t>(values_.width()),
                        .coded = true};
      layout.dictionary_size = dictionary_->size();
      part.dictionary = &*dictionary_;
    } else {
      MR_RETURN_IF_ERROR(values_.Decode(leaf_, field_.storage, header.encoding, data, count));
    }
    MR_ASSIGN_OR_RETURN(part.bytes, values_.Arrange(present_, layout));
    return absl::OkStatus();
  }

  // Gives the values' bytes, and sets those of the definition levels.
  absl::StatusOr<std::string_view> SplitPage(const PageHeader& header, std::string_view body,
                                             std::string_view& levels) {
    if (header.type == PageType::kDataV2) {
      const uint64_t level_bytes = uint64_t{header.repetition_bytes} + header.definition_bytes;
      if (level_bytes > std::min<size_t>(body.size(), header.unpacked_bytes))
        return BadInput("a page is shorter than its levels");
      levels = body.substr(header.repetition_bytes, header.definition_bytes);
      return Unpacked(body.substr(level_bytes), header.unpacked_bytes - level_bytes,
                      header.is_compressed);
    }
    MR_ASSIGN_OR_RETURN(const std::string_view page, Unpacked(body, header.unpacked_bytes, true));
    if (leaf_.full_level == 0) return page;
    if (header.level_encoding != Encoding::kRle)
      return Unsupported("its nulls are in an encoding from before 2013");
    WireReader in(page);
    levels = in.GetText();
    return page.substr(page.size() - in.remaining());
  }

  // Gives how many of the rows have a value. Unless that is all or none, `present_` says which.
  absl::StatusOr<size_t> ReadLevels(std::string_view levels, size_t rows) {
    present_.clear();
    const uint8_t full = leaf_.full_level;
    if (full == 0) return rows;
    const auto width = static_cast<unsigned>(std::bit_width(full));
    WireReader in(levels);
    if (const std::optional<uint32_t> level = PeekConstant(in, width, rows);
        level && *level <= full)
      return *level == full ? rows : 0;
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
    return count;
  }

  Leaf leaf_;
  Compression compression_ = Compression::kNone;
  FieldType field_;
  std::string_view pages_;  // Those still to be read.
  size_t earlier_rows_ = 0;
  std::optional<Dictionary> dictionary_;
  size_t dictionary_bytes_ = 0;

  PaddedBuffer page_;
  std::vector<uint8_t> present_;
  PageValues values_;
};

}  // namespace

std::unique_ptr<ArrayUnpacker> CreatePageUnpacker() { return std::make_unique<PageUnpacker>(); }

}  // namespace millrace::parquet
