#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <semaphore>
#include <string>

#include "native/server/streams/stream_state.h"

namespace millrace {

// Brings a stream back from its log: at once as far as its checkpoint, and from there a row group
// at a time, so that several streams can be replayed in the journal's one order. It blocks.
class StreamState::Replay {
 public:
  struct Start {
    StreamSpecPtr spec;                          // At the checkpoint.
    std::deque<StreamLog::WindowEntry> windows;  // Only these come back.
    Deduplicator* deduplicator = nullptr;        // It sees every row group.
    std::string keyed_rows;
  };

  Replay(StreamState& state, Database& database, const StreamLog& log, Start start);
  Replay(const Replay&) = delete;

  // The row group that Step() applies. Its event, if it has one, is left to the caller.
  const std::optional<StreamLog::RowGroup>& next() const { return next_; }
  void Step();

  // Once there is no next.
  void Finish();

 private:
  void Advance(WriteBatch batch);
  void DefineWindowsBeforeNext();
  WriteBatch NextBatch(const StreamSpecPtr& spec) const;
  std::function<void()> WaitForRoom();

  StreamState& state_;
  Start start_;
  StreamSpecPtr today_;
  StreamLog::Checkpoint checkpoint_;
  StreamLog::Reader reader_;
  std::optional<StreamLog::RowGroup> next_;
  std::shared_ptr<std::counting_semaphore<>> room_;
};

}  // namespace millrace
