#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/common/inference/inference.h"
#include "core/runtime/dictionary_relay.h"
#include "native/cli/input/address.h"

namespace millrace {

// A stretch of one source, as whole records.
struct Chunk {
  PaddedBuffer bytes;                           // What the morsels are views of.
  DictionaryRelay::SharedBuffers dictionaries;  // Likewise, for those of earlier chunks.
  std::shared_ptr<void> sender;                 // What the morsels' `dictionaries` point into.
  std::vector<Morsel> morsels;
  size_t source = 0;
  uint64_t discarded_bytes = 0;

  // What ended the input just after these morsels.
  absl::Status failure;

  // At least the number of rows in earlier chunks, so counting a chunk's rows from
  // here puts all rows in the order of the input.
  uint64_t offset = 0;
};

// All of a command's sources, as chunks. One thread may use it at a time, except as noted.
class Input {
 public:
  virtual ~Input() = default;

  // It comes first, and takes nothing from what Next() gives. With `hurry`, a slow source is not
  // waited for once it has shown a record.
  virtual absl::StatusOr<Inference> Sample(const FormatOptions& given, bool hurry) = 0;

  // Reads a chunk for `worker` to decode. Returns false once all sources have ended, or one has
  // failed. `spec` is the same each time, and must outlive this.
  bool Next(const DecodeSpec& spec, size_t worker, Chunk& chunk);

  // Any thread may call the rest.

  // Makes a live input end after what has arrived.
  virtual void Stop() {}

  virtual uint64_t bytes_read() const = 0;

  // A line for each source that is not online. After the first call, they are not told of
  // otherwise.
  virtual std::vector<std::string> TakeOverTroubles() { return {}; }

 private:
  virtual bool Read(const DecodeSpec& spec, size_t worker, Chunk& chunk) = 0;

  uint64_t offset_ = 0;
  bool failed_ = false;
};

// Files, pipes and TCP feeds, one after another, and with the least copying.
std::unique_ptr<Input> ReadInSequence(std::vector<Address> addresses);

// Any sources, each on a thread or a socket of its own.
struct Liveness {
  bool together = false;  // Otherwise each waits for the one before to end.
  bool reconnect = false;
};
absl::StatusOr<std::unique_ptr<Input>> ReadLive(std::vector<Address> addresses, Liveness liveness);

}  // namespace millrace
