#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "native/base/loop.h"
#include "native/base/threaded_engine.h"
#include "native/flow/scope.h"
#include "native/journal/journal.h"
#include "native/server/config.h"
#include "native/server/query/turns.h"

namespace millrace {

// The threads and the journal that all parts of a server share.
//
//   input loops ──batches──► journal ──once committed──► stream loops ──► the engine's workers
//   (read, decode)           (dedup, write)              (order)          (tables, windows)
//
// The front loop has the clients. Decoding, waiting for the disk and scanning are kept from it.
class ServerContext {
 public:
  explicit ServerContext(Config config);

  const Config& config() const { return config_; }
  Journal& journal() { return journal_; }
  ThreadedEngine& engine() { return engine_; }

  // Has the engine's threads tell `observer` of that stream or view, until it is set to null.
  void Observe(runtime::Id id, ThreadedEngine::Observer observer);

  Loop& front() { return front_; }

  // Each gives its loops in turn.
  Loop& NextInputLoop() { return inputs_[inputs_given_++ % inputs_.size()]; }
  Loop& NextStreamLoop() { return stream_loops_[stream_loops_given_++ % stream_loops_.size()]; }

  // Its flows run on the front loop.
  const Scope& flows() const { return *flows_; }

  // Writes large answers, which must not keep an input loop from its writers.
  Loop& answer_loop() { return answer_loop_; }

  // Of large answers that their clients have yet to take.
  std::atomic<uint64_t>& unsent_bytes() { return unsent_bytes_; }

  // A window or view is read for one caller at a time, since each reading copies it. Only on the
  // front loop.
  Turns& readings() { return readings_; }

  // A text that no earlier run has given, and no other call.
  std::string NewGeneration();

  // Ends every thread.
  void Halt();

 private:
  Config config_;
  std::atomic<uint64_t> unsent_bytes_ = 0;
  Turns readings_;
  Journal journal_;
  std::mutex observers_mutex_;
  std::map<runtime::Id, ThreadedEngine::Observer> observers_;
  ThreadedEngine engine_;
  Loop front_;
  std::deque<Loop> inputs_;
  std::deque<Loop> stream_loops_;
  Loop answer_loop_;
  std::unique_ptr<Host> flows_;
  std::string run_;
  std::atomic<size_t> inputs_given_ = 0;
  std::atomic<size_t> stream_loops_given_ = 0;
  std::atomic<uint64_t> generations_ = 0;
};

}  // namespace millrace
