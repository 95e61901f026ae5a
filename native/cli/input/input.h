#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/read_needs.h"
#include "core/formats/common/splitter.h"
#include "native/cli/input/address.h"

namespace millrace {

// A stretch of one source, as whole records.
struct Chunk {
  PaddedBuffer bytes;  // What the morsels are views of.
  std::vector<Morsel> morsels;
  size_t source = 0;
  uint64_t sender = 0;  // Among those of its source.
  bool ends_input = false;
  bool is_paused = false;  // Its source has nothing more for now.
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
  // How long a slow source is waited for, before what it has given is read.
  enum class Patience : uint8_t {
    kEndless,  // So no timing can matter.
    kMoment,   // Long enough for a source that is not live to show that.
    kNone,
  };

  virtual ~Input() = default;

  virtual void SetPatience(Patience patience) { patience_ = patience; }

  // Lets it pass over the parts of a file that have no rows to keep. It may be null.
  virtual void SetZoneFilter(const ZoneFilter& /*filter*/) {}

  // Returns false once all sources have ended, or one has failed. `spec` is the same each time, and
  // must outlive this.
  bool Next(const DecodeSpec& spec, Chunk& chunk);

  // Whether its sources can be read again from the start, which Rewind() then does.
  virtual bool can_rewind() const { return false; }
  void Rewind();

  // Any thread may call the rest.

  // Makes a live input end after what has arrived.
  virtual void Stop() {}

  virtual uint64_t bytes_read() const = 0;

  // A line for each source that is not online. After the first call, they are not told of
  // otherwise.
  virtual std::vector<std::string> TakeOverTroubles() { return {}; }

 protected:
  static constexpr std::chrono::milliseconds kMomentOfPatience{250};

  Patience patience() const { return patience_; }

 private:
  virtual bool Read(const DecodeSpec& spec, Chunk& chunk) = 0;
  virtual void Restart() {}

  Patience patience_ = Patience::kNone;
  uint64_t offset_ = 0;
  bool failed_ = false;
};

// Files, pipes and TCP feeds, one after another, and with the least copying.
std::unique_ptr<Input> ReadInSequence(std::vector<Address> addresses);

// Any sources, each on a thread or a socket of its own.
struct Liveness {
  bool together = false;  // Otherwise each waits for the one before to end.
  bool reconnect = false;
  bool resumes_downloads = false;  // Even so.
};
absl::StatusOr<std::unique_ptr<Input>> ReadLive(std::vector<Address> addresses, Liveness liveness);

}  // namespace millrace
