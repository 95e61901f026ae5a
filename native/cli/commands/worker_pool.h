#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "core/runtime/shard.h"
#include "native/cli/commands/sequencer.h"
#include "native/cli/input/input.h"
#include "native/cli/input/input_plan.h"
#include "native/cli/output/summary.h"

namespace millrace {

// Threads that decode all of an input, each into its own shard, which keeps no rows.
//
// They take chunks in strict rotation, so a file's sums round the same on every run.
class WorkerPool {
 public:
  // Each is optional, and is called on the threads. A turn is one chunk, counted from 0.
  struct Hooks {
    std::function<bool(uint64_t turn)> may_read;
    std::function<void(size_t worker, const Batch&)> stored;
    std::function<absl::Status(size_t worker, uint64_t turn)> decoded;
    std::function<void()> failed;
  };

  // `plan` must outlive the result.
  static absl::StatusOr<std::unique_ptr<WorkerPool>> Create(const InputPlan& plan,
                                                            const QueryOptions& options);

  size_t size() const { return workers_.size(); }
  const StreamSpec& spec() const { return workers_.front()->shard->spec(); }

  // Reads to the end, or until `may_read` says no.
  absl::Status Run(Input& input, const Hooks& hooks);

  // Any thread may call the rest, during a run too.

  // Gives `use` a shard between two of its chunks.
  template <typename Use>
  auto WithShard(size_t worker, Use use) {
    const std::scoped_lock lock(workers_[worker]->mutex);
    return use(*workers_[worker]->shard);
  }

  // Fails if there have been rows, and none had a field that the question names.
  absl::Status CheckFieldsTurnedUp();

  Summary Summarise();

 private:
  struct Worker {
    std::mutex mutex;
    std::unique_ptr<Shard> shard;
    std::vector<size_t> unseen_columns;
    std::vector<Summary::Example> examples;
    std::set<std::string> new_fields;
    size_t searched_bytes = 0;
    absl::Status status;
  };

  explicit WorkerPool(const InputPlan& plan) : plan_(plan) {}

  absl::Status Work(size_t index, Input& input, const Hooks& hooks);
  absl::Status Decode(Worker& worker, const Chunk& chunk) const;
  void FindNewFields(Worker& worker, const Chunk& chunk) const;

  const InputPlan& plan_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Sequencer reading_;
};

}  // namespace millrace
