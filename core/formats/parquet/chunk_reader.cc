#include "core/formats/parquet/chunk_reader.h"

#include "core/formats/parquet/page_values.h"

namespace millrace::parquet {

ChunkReader::ChunkReader(uint32_t field, const ColumnChunk& chunk)
    : field_(field),
      compression_(chunk.compression),
      next_offset_(chunk.offset),
      end_offset_(chunk.offset + chunk.size) {}

FileRange ChunkReader::Ask(size_t bytes) {
  asked_bytes_ = std::min<uint64_t>(bytes, end_offset_ - next_offset_);
  bytes_.Reserve(asked_bytes_);
  bytes_.Commit(asked_bytes_);
  return {std::exchange(next_offset_, next_offset_ + asked_bytes_), asked_bytes_};
}

absl::StatusOr<std::optional<FileRange>> ChunkReader::AddPage(size_t read_ahead) {
  const std::string_view rest = bytes_.view().substr(parsed_bytes_);
  const uint64_t unread = end_offset_ - next_offset_;
  const std::optional<PageHeader> header = PageHeader::Read(rest);
  if (!header) {
    if (unread > 0 && rest.size() < kMaxRecordBytes) return Ask(std::max(read_ahead, rest.size()));
    return BadInput(rest.empty() ? "it has fewer values than rows"
                                 : "the header of a page is damaged");
  }
  const uint64_t size = uint64_t{header->header_bytes} + header->packed_bytes;
  if (size > rest.size() + unread) return BadInput("a page runs past the end of its column");
  MR_RETURN_IF_ERROR(CheckPageBytes(std::max<uint64_t>(size, header->unpacked_bytes)));
  if (size > rest.size()) return Ask(std::max<size_t>(read_ahead, size - rest.size()));

  if (header->type == PageType::kDictionary && parsed_bytes_ == 0 && end_row_ == 0 &&
      dictionary_.empty()) {
    dictionary_ = rest.substr(0, size);
    bytes_.RemovePrefix(size);
    return std::nullopt;
  }
  pages_.push_back({static_cast<size_t>(size), header->has_rows() ? header->values : 0});
  parsed_bytes_ += size;
  end_row_ += pages_.back().rows;
  return std::nullopt;
}

ChunkHead ChunkReader::Slice(uint64_t first, uint64_t end,
                             std::vector<std::string_view>& pages) const {
  size_t bytes = 0;
  uint64_t row = first_row_;
  for (auto page = pages_.begin(); row < end; ++page) {
    bytes += page->bytes;
    row += page->rows;
  }
  pages.insert(pages.end(), {dictionary_, bytes_.view().substr(0, bytes)});
  return {field_, static_cast<uint32_t>(dictionary_.size() + bytes),
          static_cast<uint32_t>(first - first_row_), static_cast<uint32_t>(compression_)};
}

void ChunkReader::DropRowsBefore(uint64_t row) {
  size_t bytes = 0;
  for (; !pages_.empty() && first_row_ + pages_.front().rows <= row; pages_.pop_front()) {
    bytes += pages_.front().bytes;
    first_row_ += pages_.front().rows;
  }
  bytes_.RemovePrefix(bytes);
  parsed_bytes_ -= bytes;
}

}  // namespace millrace::parquet
