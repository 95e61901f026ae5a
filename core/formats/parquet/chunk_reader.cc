#include "core/formats/parquet/chunk_reader.h"

#include "core/formats/parquet/page_values.h"

namespace millrace::parquet {

ChunkReader::ChunkReader(uint32_t field, const Leaf& leaf, const ColumnChunk& chunk)
    : field_(field),
      leaf_(leaf),
      compression_(chunk.compression),
      next_offset_(chunk.offset),
      end_offset_(chunk.offset + chunk.size) {}

FileRange ChunkReader::Ask(PaddedBuffer& buffer, size_t bytes) {
  bytes = std::min<uint64_t>(bytes, end_offset_ - next_offset_);
  room_ = buffer.Reserve(bytes);
  buffer.Commit(bytes);
  return {std::exchange(next_offset_, next_offset_ + bytes), bytes};
}

absl::StatusOr<std::optional<FileRange>> ChunkReader::AddPage(size_t read_ahead) {
  if (large_header_ || splitter_) {
    MR_RETURN_IF_ERROR(AddSplitPage());
    return std::nullopt;
  }
  const std::string_view rest = bytes_.view().substr(parsed_bytes_);
  const uint64_t unread = end_offset_ - next_offset_;
  const std::optional<PageHeader> header = PageHeader::Read(rest);
  if (!header) {
    if (unread > 0 && rest.size() < kMaxRecordBytes)
      return Ask(bytes_, std::max(read_ahead, rest.size()));
    return BadInput(rest.empty() ? "it has fewer values than rows"
                                 : "the header of a page is damaged");
  }
  const uint64_t size = uint64_t{header->header_bytes} + header->packed_bytes;
  if (size > rest.size() + unread) return BadInput("a page runs past the end of its column");
  MR_RETURN_IF_ERROR(CheckPageBytes(std::max<uint64_t>(size, header->unpacked_bytes)));
  if (PageSplitter::Suits(leaf_, *header)) return AskForLargePage(*header, size);
  if (size > rest.size()) return Ask(bytes_, std::max<size_t>(read_ahead, size - rest.size()));

  if (header->type == PageType::kDictionary && parsed_bytes_ == 0 && end_row_ == 0 &&
      dictionary_.empty()) {
    dictionary_ = rest.substr(0, size);
    bytes_.RemovePrefix(size);
    return std::nullopt;
  }
  Keep(size, header->has_rows() ? header->values : 0);
  return std::nullopt;
}

void ChunkReader::Keep(size_t bytes, uint64_t rows) {
  pages_.push_back({bytes, rows});
  parsed_bytes_ += bytes;
  end_row_ += rows;
}

FileRange ChunkReader::AskForLargePage(const PageHeader& header, size_t size) {
  next_offset_ -= bytes_.size() - parsed_bytes_;
  bytes_.Truncate(parsed_bytes_);
  large_header_ = header;
  return Ask(large_page_, size);
}

absl::Status ChunkReader::AddSplitPage() {
  if (const std::optional<PageHeader> header = std::exchange(large_header_, std::nullopt)) {
    splitter_ = std::make_unique<PageSplitter>();
    MR_RETURN_IF_ERROR(
        splitter_->Open(leaf_, compression_, *header, std::exchange(large_page_, {})));
  }
  MR_ASSIGN_OR_RETURN(const size_t rows, splitter_->AppendNext(bytes_));
  Keep(bytes_.size() - parsed_bytes_, rows);
  if (splitter_->done()) splitter_.reset();
  return absl::OkStatus();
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
