#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "native/base/job.h"
#include "native/base/loop.h"
#include "native/base/random_name.h"
#include "native/base/threaded_engine.h"
#include "native/flow/scope.h"
#include "native/journal/journal.h"
#include "native/server/config.h"
#include "native/server/peers.h"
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
  // With `peers`, which must outlive it, its answers are those of a whole cluster.
  explicit ServerContext(Config config, Peers* peers = nullptr);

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

  // For what goes on until the server stops. Both are only for the front loop.
  void StartJob(Loop& loop, Job::Body body) { jobs_.emplace_back(loop, std::move(body)); }
  Task<> StopJobs();

  // ---- In a cluster.

  Peers* peers() const { return peers_; }

  // Throws if there is a cluster, which cannot do `what`.
  void RequireNoCluster(std::string_view what) const;

  // The shares that the engine must merge. It is null without peers, or if they have no rows of it.
  Task<runtime::SharingPtr> Gather(PartQuery query, bool is_spread = true);

  // Of its sources, those that have yet to read all that the broker had at the start.
  std::atomic<size_t>& sources_behind() { return sources_behind_; }

  // The journal here can be lost, and with it all since its last checkpoint. So nothing may be sent
  // out until a checkpoint has it. This waits for one of all that is committed, unless it is
  // stopped.
  Task<bool> AwaitPublished(std::stop_token stop);
  bool is_checkpoint_awaited() const { return awaited_commits_ > published_commits_; }
  void NotePublished(uint64_t commits) { published_commits_ = commits; }

  // Ends every thread.
  void Halt();

  // The same for one that is then to be destroyed. `release` frees all that uses it, once no other
  // thread can. Its jobs must have been stopped.
  void Dispose(const std::function<void()>& release);

 private:
  void HaltAllButFront();

  Config config_;
  Peers* peers_;
  std::atomic<size_t> sources_behind_ = 0;
  std::atomic<uint64_t> awaited_commits_ = 0;
  std::atomic<uint64_t> published_commits_ = 0;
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
  std::deque<Job> jobs_;
  std::string run_ = RandomName();
  std::atomic<size_t> inputs_given_ = 0;
  std::atomic<size_t> stream_loops_given_ = 0;
  std::atomic<uint64_t> generations_ = 0;
};

}  // namespace millrace
