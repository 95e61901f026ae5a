#pragma once

#include <deque>
#include <memory>
#include <string>

#include "core/base/padded_buffer.h"
#include "core/formats/parquet/page_splitter.h"
#include "core/formats/parquet/slice.h"

namespace millrace::parquet {

struct FileRange {
  uint64_t offset = 0;
  size_t size = 0;
};

// Finds the pages of one column chunk, and holds them from when they are read until every slice
// that has their rows has gone. It looks only at their headers, unless one is very large.
class ChunkReader {
 public:
  // `chunk` lies within its file.
  ChunkReader(uint32_t field, const Leaf& leaf, const ColumnChunk& chunk);

  // Takes in one more page or else, if it must be read first, gives what is to be put at Room().
  // That is no less than `read_ahead`, as far as the chunk goes.
  absl::StatusOr<std::optional<FileRange>> AddPage(size_t read_ahead);
  char* Room() { return room_; }

  // Of the row group, up to the end of the pages that it has taken in.
  uint64_t end_row() const { return end_row_; }

  // For a slice of the rows from `first` up to `end`, which it must have. `pages` get its bytes.
  ChunkHead Slice(uint64_t first, uint64_t end, std::vector<std::string_view>& pages) const;

  // Ends the life of those.
  void DropRowsBefore(uint64_t row);

  // Of the dictionary and the pages that it holds.
  size_t held_bytes() const { return dictionary_.size() + parsed_bytes_; }

  uint64_t first_page_rows() const { return pages_.empty() ? 0 : pages_.front().rows; }
  uint32_t field() const { return field_; }

 private:
  struct Page {
    size_t bytes;
    uint64_t rows;
  };

  FileRange Ask(PaddedBuffer& buffer, size_t bytes);
  void Keep(size_t bytes, uint64_t rows);
  FileRange AskForLargePage(const PageHeader& header, size_t size);
  absl::Status AddSplitPage();

  uint32_t field_;
  Leaf leaf_;
  Compression compression_;
  uint64_t next_offset_;  // In the file, of what is yet to be read.
  uint64_t end_offset_;

  std::string dictionary_;
  std::deque<Page> pages_;
  uint64_t first_row_ = 0;  // Of those.
  uint64_t end_row_ = 0;
  PaddedBuffer bytes_;  // Those pages, and then what has been read beyond them.
  size_t parsed_bytes_ = 0;
  char* room_ = nullptr;

  // A very large page is read into a buffer of its own, which goes as soon as it can.
  std::optional<PageHeader> large_header_;
  PaddedBuffer large_page_;
  std::unique_ptr<PageSplitter> splitter_;
};

}  // namespace millrace::parquet
