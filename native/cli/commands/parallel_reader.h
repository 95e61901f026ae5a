#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/formats/common/binary/dictionaries.h"
#include "native/base/threaded_engine.h"
#include "native/cli/commands/turnstile.h"
#include "native/cli/input/input.h"
#include "native/cli/input/input_plan.h"
#include "native/cli/output/summary.h"

namespace millrace {

// One reading of the input: an engine with one stream, which keeps no rows, and a thread for each
// worker that reads into it. They take chunks in strict rotation, so a file's sums round the same
// on every run.
class ParallelReader {
 public:
  struct Settings {
    InputPlan::Planner plan;          // Optional. Its query is given each row as it comes.
    bool answers_each_chunk = false;  // Its rows then go to the hook `stored`.
    bool has_one_thread = false;
    // Of a query that is under way and awaits these rows, if there is one.
    std::shared_ptr<ThreadedEngine> engine;
    runtime::Id continues = 0;
    ZoneFilter zone_filter;  // That query's, in place of the stream's own.
  };

  // Each is optional, and is called on the threads. A turn is one chunk, counted from 0.
  struct Hooks {
    std::function<bool(uint64_t turn)> may_read;
    std::function<void(uint64_t turn, const Chunk& chunk)> read;
    std::function<absl::Status(uint64_t turn, const Result& rows)> stored;
    std::function<void()> failed;
  };

  // `plan` must outlive the result, which goes on from what its inferrer has learnt.
  static absl::StatusOr<std::unique_ptr<ParallelReader>> Create(const InputPlan& plan,
                                                                Settings settings);

  static std::shared_ptr<ThreadedEngine> MakeEngine(const QueryOptions& options,
                                                    bool has_one_thread);

  ThreadedEngine& engine() { return *engine_; }
  runtime::Id stream() const { return stream_; }

  // Reads to the end, or until `may_read` says no.
  absl::Status Run(Input& input, const Hooks& hooks);

  // Any thread may call the rest, during a run too.

  // Calls `look(statistics)` while neither they nor the plan's inferrer can change.
  template <typename Look>
  auto With(Look look) {
    return engine_->With(
        [&](const runtime::Engine& engine) { return look(*engine.Statistics(stream_)); });
  }

  runtime::StreamStats Statistics();
  Summary Summarise();

 private:
  // The dictionaries of one binary input, on their way to each worker.
  struct Relay {
    DictionaryRelay relay;
    std::map<uint32_t, Dictionaries> by_worker;
  };

  ParallelReader(const InputPlan& plan, std::shared_ptr<ThreadedEngine> engine)
      : plan_(plan), engine_(std::move(engine)) {}

  absl::Status Work(uint32_t worker, Input& input, const Hooks& hooks);
  runtime::Payload Route(uint32_t worker, const Chunk& chunk);
  void NoteSkipped(const Chunk& chunk, std::vector<Sample> samples);
  absl::Status CheckHeaderOnce();
  bool MayPass(ZoneOf zone_of);

  const InputPlan& plan_;
  std::shared_ptr<ThreadedEngine> engine_;
  runtime::Id stream_ = 0;
  ZoneFilter zone_filter_;
  Turnstile reading_;
  std::map<std::pair<size_t, uint64_t>, std::shared_ptr<Relay>> relays_;  // By source and sender.
  std::atomic<bool> has_checked_header_ = false;

  std::mutex mutex_;  // Guards the rest.
  uint64_t discarded_bytes_ = 0;
  std::vector<Summary::Example> examples_;
};

}  // namespace millrace
