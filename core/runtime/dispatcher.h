#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/runtime/dictionary_relay.h"
#include "core/runtime/ingest/record_framer.h"
#include "core/runtime/messages.h"

namespace millrace::runtime {

// The engine's way into one stream. It finds where pushed records end, chooses each morsel's
// worker, and keeps the morsel until that worker has accounted for it.
class Dispatcher {
 public:
  // `spec` must outlive this.
  Dispatcher(const StreamSpec& spec, uint32_t workers, uint64_t memory_bytes);

  // Room for pushed bytes, of which Gather() then takes some. They are gathered while the workers
  // are busy, since a message costs as much as decoding a small morsel.
  std::span<char> Room();
  void Gather(size_t count);

  // Whether what has been gathered is worth a message now.
  bool IsDue() const;

  // Frames it for `worker`. What came before a fault in the input is still in `payload`.
  absl::Status Frame(Splitter::Edge edge, uint32_t worker, Payload& payload);

  // The one with the least to do. Those with equal loads take turns.
  uint32_t ChooseWorker() const;

  void NoteSent(uint32_t worker, Work work);

  // Returns whether `call` was one that it had sent.
  bool NoteDone(Id call);

  // Gives what a dead worker had not accounted for, to be sent again. A morsel that cannot be is
  // emptied, and counted in `unstored`.
  std::vector<Work> TakeBack(uint32_t worker, Counters& unstored);

  // The numbers of all that are not done, in rising order.
  std::vector<uint64_t> Outstanding() const;
  uint64_t first_outstanding() const {
    return sent_.empty() ? UINT64_MAX : sent_.begin()->second.work.number;
  }

  // Wider rows need smaller morsels.
  void SetColumns(size_t columns);

  size_t gathered_bytes() const { return gathered_; }
  uint64_t sent_bytes() const;

  // What is counted here, and not by a worker.
  Counters counters() const;

 private:
  struct Sent {
    uint32_t worker = 0;
    Work work;
    uint64_t bytes = 0;
    bool is_retry = false;
  };

  RecordFramer framer_;
  DictionaryRelay relay_;
  uint64_t memory_bytes_;
  size_t max_morsel_bytes_;
  size_t morsel_bytes_ = 0;  // Of the one being gathered.
  size_t gathered_ = 0;
  // Faulting in a new buffer costs more than filling it, so those that no morsel uses are reused.
  std::vector<std::shared_ptr<PaddedBuffer>> buffers_;

  std::map<Id, Sent> sent_;
  std::vector<uint64_t> loads_;  // The bytes of those, by worker.
  uint32_t last_worker_;
  Counters counters_;
};

}  // namespace millrace::runtime
