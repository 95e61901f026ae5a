#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/read_needs.h"
#include "core/formats/parquet/chunk_reader.h"

namespace millrace::parquet {

// Turns a Parquet file into the frames of slice.h, and asks its host to read only what is needed:
// the footer, and the wanted columns of the row groups that its statistics do not rule out. However
// large a row group is, it holds only about one slice.
class FileScanner {
 public:
  struct Step {
    // The host is to put all of these bytes at `room`,
    std::optional<FileRange> read;
    char* room = nullptr;

    // or else to pass these on. They last until the next step. With neither, the file has ended.
    std::vector<std::string_view> output;
  };

  FileScanner(uint64_t file_bytes, ReadNeeds needs)
      : file_bytes_(file_bytes), needs_(std::move(needs)) {}

  // An error is final.
  absl::StatusOr<Step> Next();

  // The share of the file's rows that is in the output so far.
  double progress() const;

 private:
  enum class Stage : uint8_t { kStart, kTail, kFooter, kRows };

  Step ReadEnd(size_t bytes);
  absl::StatusOr<Step> TakeTail();
  absl::StatusOr<Step> TakeFooter();
  std::optional<size_t> FindField(const ColumnSpec& column) const;

  absl::Status BeginRowGroup();
  absl::Status CheckChunk(size_t field) const;
  Bounds FindZone(const ColumnSpec& column) const;
  void BeginSlice();
  absl::StatusOr<Step> GatherSlice();
  Step GiveRows(FrameHead::Kind kind, uint64_t end);
  absl::Status About(size_t field, const absl::Status& fault) const;

  uint64_t file_bytes_;
  ReadNeeds needs_;
  Stage stage_ = Stage::kStart;

  std::string end_bytes_;  // Of the file. They come to hold its footer.
  uint64_t footer_offset_ = 0;
  Footer footer_;
  FileSchema schema_;
  absl::flat_hash_map<std::string_view, size_t> by_path_;
  std::vector<uint32_t> wanted_;  // Fields, in rising order.

  size_t next_group_ = 0;
  RowGroup group_;
  std::vector<ChunkReader> chunks_;
  uint64_t row_ = 0;  // Of the group, at which the next slice starts.
  uint64_t rows_given_ = 0;
  bool is_gathering_ = false;
  size_t carried_bytes_ = 0;  // What the slice shares with the one before.
  std::string head_;          // Of the last frame.
};

// Whether a file that starts so is Parquet. This many bytes tell.
inline constexpr size_t kTellingBytes = 8;
bool StartsAsParquet(std::string_view start);

// For fewer: whether more of them could show that it is.
bool MayStartAsParquet(std::string_view start);

}  // namespace millrace::parquet
