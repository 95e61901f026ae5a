#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/decode/splitter.h"
#include "core/engine/dictionary_relay.h"
#include "native/io/source.h"

namespace millrace {

// A stretch of one source, as whole records.
struct Chunk {
  PaddedBuffer bytes;                       // What the pieces are views of.
  DictionaryRelay::Keepsakes dictionaries;  // Likewise, for those of earlier chunks.
  std::vector<Piece> pieces;
  size_t source = 0;
  uint64_t discarded_bytes = 0;

  // What ended the input just after these pieces.
  absl::Status failure;

  // At least the number of rows in earlier chunks, so counting a chunk's rows from
  // here puts all rows in the order of the input.
  uint64_t offset = 0;
};

// `status` with the name of the source that it concerns.
absl::Status About(std::string_view address, const absl::Status& status);
std::string SourceName(std::string_view address);

// Reads sources one after another. One thread may use it at a time.
class ChunkReader {
 public:
  // The first of `addresses` is open already. `spec` must outlive this.
  ChunkReader(std::vector<std::string> addresses, std::unique_ptr<Source> first,
              const DecodeSpec& spec);

  // Reads a chunk for `worker` to decode. Returns false once all sources have ended, or one has
  // failed.
  bool Next(size_t worker, Chunk& chunk);

 private:
  absl::Status ReadInto(Chunk& chunk);

  std::vector<std::string> addresses_;
  const DecodeSpec& spec_;
  size_t current_ = 0;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Splitter> splitter_;
  DictionaryRelay relay_;
  uint64_t offset_ = 0;
};

}  // namespace millrace
