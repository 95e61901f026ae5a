#include "native/cli/chunk_reader.h"

#include <algorithm>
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

bool ChunkReader::Next(size_t worker, Chunk& chunk) {
  if (current_ == addresses_.size()) return false;
  chunk.source = current_;
  chunk.offset = offset_;
  chunk.pieces.clear();
  chunk.discarded_bytes = 0;
  chunk.failure = About(addresses_[chunk.source], ReadInto(chunk));
  if (!chunk.failure.ok()) current_ = addresses_.size();
  for (const Piece& piece : chunk.pieces)
    offset_ += std::max<size_t>(piece.text.size(), piece.rows);
  chunk.dictionaries = relay_.Route(worker, chunk.pieces);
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
  // A feed that ends with a mark need not close its socket.
  const bool marked = IsBinary(spec_.format) && addresses_[current_].starts_with("tcp://");
  if (marked) splitter_->StopAtEndMark();
  // Threads take chunks in turn, so with frames larger than a chunk most turns would be empty.
  Filled filled;
  do {
    MR_ASSIGN_OR_RETURN(filled, Fill(*source_, {splitter_->Reserve(kChunkBytes), kChunkBytes},
                                     std::chrono::milliseconds(kDecodeDelayMs)));
    using enum Splitter::Edge;
    const Splitter::Edge unended = filled.bytes == kChunkBytes ? kMore : kPause;
    MR_RETURN_IF_ERROR(splitter_->Split(filled.bytes, filled.ended ? kEnd : unended, chunk.pieces));
  } while (IsBinary(spec_.format) && chunk.pieces.empty() && filled.bytes == kChunkBytes &&
           !filled.ended && !splitter_->stopped());
  if (marked && filled.ended && !splitter_->stopped())
    return ConnectFailed("the feed closed without its end mark");
  splitter_->HandOver(chunk.bytes);
  chunk.discarded_bytes = splitter_->TakeDiscardedBytes();
  if (filled.ended || splitter_->stopped()) {
    source_ = nullptr;
    splitter_ = nullptr;
    ++current_;
  }
  return absl::OkStatus();
}

}  // namespace millrace
