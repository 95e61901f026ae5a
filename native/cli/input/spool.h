#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "native/base/temporary_file.h"
#include "native/cli/input/input.h"

namespace millrace {

// Makes any input one that can be read again, by keeping its chunks. The first few stay in memory,
// and the rest go to a temporary file.
class Spool final : public Input {
 public:
  // `source` must outlive this.
  explicit Spool(Input& source) : source_(source), spools_(!source.can_rewind()) {}

  // Each chunk from Next() must come here, with its number since the last Rewind(). Any thread may
  // call it, and in any order, so that one writes while another reads.
  void Keep(uint64_t turn, const Chunk& chunk);

  // Keeps no more, and so cannot be rewound again.
  void Close();

  void SetPatience(Patience patience) override { source_.SetPatience(patience); }
  // What is kept may be read again for another question.
  void SetZoneFilter(const ZoneFilter& filter) override {
    if (!spools_) source_.SetZoneFilter(filter);
  }

  bool can_rewind() const override { return !spools_ || !closed_; }
  void Stop() override { source_.Stop(); }
  uint64_t bytes_read() const override { return source_.bytes_read(); }

 private:
  struct Entry {
    std::string head;  // All but the bytes of its morsels.
    std::string bytes;

    // Where both are instead, in the file.
    uint64_t offset = 0;
    uint64_t head_size = 0;
    uint64_t size = 0;
  };

  bool Read(const DecodeSpec& spec, Chunk& chunk) override;
  void Restart() override;
  absl::Status Load(const Entry& entry, Chunk& chunk) const;

  Input& source_;
  const bool spools_;  // Files are just opened again.
  uint64_t next_turn_ = 0;
  uint64_t replayed_turns_ = 0;  // Those before this are read from here.

  std::mutex mutex_;  // Guards the rest.
  std::atomic<bool> closed_ = false;
  std::map<uint64_t, Entry> entries_;  // By turn.
  uint64_t bytes_in_memory_ = 0;
  TemporaryFile file_;
  uint64_t file_bytes_ = 0;
};

}  // namespace millrace
