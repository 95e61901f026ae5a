#include "native/cli/chunk_reader.h"

#include <utility>

namespace millrace {
namespace {

// Small enough to stay in a core's own cache between being read and decoded.
constexpr size_t kChunkBytes = 256 * kKiB;

}  // namespace

std::string SourceName(std::string_view address) {
  return address == "-" ? "standard input" : std::string(address);
}

absl::Status About(std::string_view address, const absl::Status& status) {
  return status.ok() ? status
                     : absl::Status(status.code(),
                                    absl::StrCat(SourceName(address), ": ", status.message()));
}

ChunkReader::ChunkReader(std::vector<std::string> addresses, std::unique_ptr<Source> first,
                         const DecodeSpec& spec)
    : addresses_(std::move(addresses)), spec_(spec), source_(std::move(first)) {}

absl::StatusOr<bool> ChunkReader::Next(Chunk& chunk) {
  if (current_ == addresses_.size()) return false;
  chunk.source = current_;
  chunk.offset = offset_;
  chunk.pieces.clear();
  MR_RETURN_IF_ERROR(About(addresses_[chunk.source], ReadInto(chunk)));
  for (const Piece& piece : chunk.pieces) offset_ += piece.text.size();
  return true;
}

absl::Status ChunkReader::ReadInto(Chunk& chunk) {
  if (source_ == nullptr) {
    MR_ASSIGN_OR_RETURN(source_, Source::Open(addresses_[current_]));
  }
  if (splitter_ == nullptr) {
    splitter_ = Splitter::Create(spec_);
    splitter_->CountLines();
  }
  MR_ASSIGN_OR_RETURN(const Filled filled,
                      Fill(*source_, {splitter_->Reserve(kChunkBytes), kChunkBytes},
                           std::chrono::milliseconds(kDecodeDelayMs)));
  using enum Splitter::Edge;
  const Splitter::Edge unended = filled.bytes == kChunkBytes ? kMore : kPause;
  MR_RETURN_IF_ERROR(splitter_->Split(filled.bytes, filled.ended ? kEnd : unended, chunk.pieces));
  splitter_->HandOver(chunk.bytes);
  chunk.discarded_bytes = splitter_->TakeDiscardedBytes();
  if (filled.ended) {
    source_ = nullptr;
    splitter_ = nullptr;
    ++current_;
  }
  return absl::OkStatus();
}

}  // namespace millrace
