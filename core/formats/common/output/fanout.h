#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "core/formats/common/output/encoder.h"

namespace millrace {

// An emitter without its sockets. It deals frames in turn to the receivers that are
// not backed up, so each row goes to exactly one. The host sends each delivery, in order
// for its receiver, and says when it has gone.
class Fanout {
 public:
  using EncoderFactory = std::function<std::unique_ptr<Encoder>()>;

  struct Delivery {
    uint64_t receiver = 0;
    Messages messages;
  };

  // Every row added is waiting, unsent, sent or dropped.
  struct Counts {
    uint64_t waiting = 0;  // Dealt to no receiver yet.
    uint64_t unsent = 0;
    uint64_t sent = 0;
    uint64_t dropped = 0;  // Unsent when their receiver left.
  };

  explicit Fanout(EncoderFactory make_encoder)
      : make_encoder_(std::move(make_encoder)), checker_(make_encoder_()) {}

  const Schema& schema() const { return checker_->schema(); }
  const Counts& counts() const { return counts_; }
  size_t receivers() const { return receivers_.size(); }

  // Gives what a new receiver must get first.
  Delivery Join(uint64_t receiver);

  // These three ignore a receiver that is not there.
  void Leave(uint64_t receiver);
  void Sent(uint64_t receiver);  // Its oldest delivery has gone.
  Delivery End(uint64_t receiver);

  // Queues the first `count` of `rows`, unless they cannot be encoded.
  absl::Status Add(RecordBatch rows, size_t count);

  // Whether some receiver could take a frame now.
  bool HasRoom() const;

  // The next frame, if rows are waiting and there is room.
  std::optional<Delivery> Deal();

 private:
  struct Load {
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  struct Receiver {
    bool backed_up() const { return unsent_bytes >= kMaxUnsentBytes; }

    std::unique_ptr<Encoder> encoder;
    std::deque<Load> unsent;
    uint64_t unsent_bytes = 0;
  };

  struct Rows {
    RecordBatch frame;
    size_t next = 0;
    size_t end = 0;
  };

  void NoteUnsent(Receiver& receiver, const Messages& messages, size_t rows);

  EncoderFactory make_encoder_;
  std::unique_ptr<Encoder> checker_;
  std::map<uint64_t, Receiver> receivers_;
  uint64_t last_dealt_ = 0;
  std::deque<Rows> waiting_;
  Counts counts_;
};

}  // namespace millrace
