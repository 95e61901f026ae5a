#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "native/base/loop.h"
#include "native/flow/scope.h"
#include "native/journal/journal.h"
#include "native/server/config.h"

namespace millrace {

// The threads and the journal that all parts of a server share.
//
//   input loops ──deliveries──► journal ──once committed──► store loops ──pushes──► front loop
//   (read, decode)              (dedup, write)              (tables, windows)       (clients, hubs)
//
// Decoding, waiting for the disk and scanning are each kept from the clients' thread.
class ServerContext {
 public:
  explicit ServerContext(Config config);

  const Config& config() const { return config_; }
  Journal& journal() { return journal_; }
  Loop& front() { return front_; }

  // Each gives its loops in turn.
  Loop& NextInputLoop() { return inputs_[inputs_given_++ % inputs_.size()]; }
  Loop& NextStoreLoop() { return stores_[stores_given_++ % stores_.size()]; }

  // Its flows run on the front loop.
  const Scope& flows() const { return *flows_; }

  // What all streams take.
  std::atomic<uint64_t>& memory_bytes() { return memory_bytes_; }

  // A text that no earlier run has given, and no other call.
  std::string NewGeneration();

  // Ends every thread.
  void Halt();

 private:
  Config config_;
  Journal journal_;
  Loop front_;
  std::deque<Loop> inputs_;
  std::deque<Loop> stores_;
  std::unique_ptr<Host> flows_;
  std::string run_;
  std::atomic<size_t> inputs_given_ = 0;
  std::atomic<size_t> stores_given_ = 0;
  std::atomic<uint64_t> memory_bytes_ = 0;
  std::atomic<uint64_t> generations_ = 0;
};

}  // namespace millrace
