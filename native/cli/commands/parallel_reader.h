#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "native/base/threaded_engine.h"
#include "native/cli/commands/turnstile.h"
#include "native/cli/input/input.h"
#include "native/cli/input/input_plan.h"
#include "native/cli/output/summary.h"
#include "native/cli/query_options.h"

namespace millrace {

// An engine with one stream, which keeps no rows, and a thread for each worker that reads the input
// into it. They take chunks in strict rotation, so a file's sums round the same on every run.
class ParallelReader {
 public:
  // Each is optional, and is called on the threads. A turn is one chunk, counted from 0.
  struct Hooks {
    std::function<bool(uint64_t turn)> may_read;
    std::function<absl::Status(uint64_t turn, const Result& rows)> stored;
    std::function<void()> failed;
  };

  // `plan` must outlive the result. Any `query` is given each row as it comes, and with
  // `answers_each_chunk` its rows go to the hook `stored`.
  static absl::StatusOr<std::unique_ptr<ParallelReader>> Create(const InputPlan& plan,
                                                                const QueryOptions& options,
                                                                const QuerySpec* query = nullptr,
                                                                bool answers_each_chunk = false);

  ThreadedEngine& engine() { return engine_; }
  runtime::Id stream() const { return stream_; }

  // Reads to the end, or until `may_read` says no.
  absl::Status Run(Input& input, const Hooks& hooks);

  // Any thread may call the rest, during a run too.

  // Fails if there have been rows, and none had a field that the flags name.
  absl::Status CheckFieldsTurnedUp();

  Summary Summarise();

 private:
  ParallelReader(const InputPlan& plan, std::shared_ptr<const StreamSpec> spec, uint32_t workers);

  absl::Status Work(uint32_t worker, Input& input, const Hooks& hooks);
  void NoteSkipped(const Chunk& chunk, std::vector<Sample> samples);
  void FindNewFields(const Chunk& chunk, size_t& searched_bytes);
  runtime::StreamStats Statistics();

  const InputPlan& plan_;
  std::shared_ptr<const StreamSpec> spec_;
  ThreadedEngine engine_;
  runtime::Id stream_ = 0;
  Turnstile reading_;

  std::mutex mutex_;  // Guards the rest.
  uint64_t discarded_bytes_ = 0;
  std::vector<Summary::Example> examples_;
  std::set<std::string> new_fields_;
};

}  // namespace millrace
