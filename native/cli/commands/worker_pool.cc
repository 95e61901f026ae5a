#include "native/cli/commands/worker_pool.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/base/text/text.h"
#include "native/base/clock.h"

namespace millrace {
namespace {

// Inferring is slow, so a feed whose layout never settles is searched for new fields only this far.
constexpr size_t kMostSearchedBytes = 8 * kMiB;

unsigned ThreadCount(const QueryOptions& options) {
  // Each thread remembers only its own keys, and a replay could reach another.
  if (!options.dedup.empty()) return 1;
  return options.threads > 0 ? options.threads
                             : std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
}

// Whether it is one of the columns, or a part of one.
bool IsWithinAny(std::string_view name, const Schema& schema) {
  for (size_t end = name.size(); end != std::string_view::npos && end > 0;
       end = name.find_last_of(".[", end - 1)) {
    if (schema.Find(name.substr(0, end))) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkerPool>> WorkerPool::Create(const InputPlan& plan,
                                                               const QueryOptions& options) {
  std::unique_ptr<WorkerPool> pool(new WorkerPool(plan));
  for (unsigned index = 0; index < ThreadCount(options); ++index) {
    Worker& worker = *pool->workers_.emplace_back(std::make_unique<Worker>());
    MR_ASSIGN_OR_RETURN(worker.shard, Shard::Create(plan.stream, index));
    const StreamSpec& spec = worker.shard->spec();
    for (const std::string& name : plan.unseen) {
      MR_ASSIGN_OR_RETURN(worker.unseen_columns.emplace_back(),
                          spec.schema().Require(name, "column"));
    }
    // Without `rows`, a record that has none of the named fields is a row like any other.
    if (spec.decode.rows.empty()) worker.shard->rejects().IgnoreUnmatched();
  }
  return pool;
}

absl::Status WorkerPool::Run(Input& input, const Hooks& hooks) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers_.size());
    for (size_t index = 0; index < workers_.size(); ++index) {
      threads.emplace_back([&, index] {
        workers_[index]->status = Work(index, input, hooks);
        reading_.Stop();
        if (workers_[index]->status.ok()) return;
        input.Stop();
        if (hooks.failed) hooks.failed();
      });
    }
  }
  for (const auto& worker : workers_) MR_RETURN_IF_ERROR(worker->status);
  return absl::OkStatus();
}

absl::Status WorkerPool::Work(size_t index, Input& input, const Hooks& hooks) {
  Worker& worker = *workers_[index];
  WithShard(index, [&](Shard& shard) {
    shard.Observe([&, index](const Batch& batch) {
      if (hooks.stored) hooks.stored(index, batch);
      std::erase_if(worker.unseen_columns, [&](size_t column) {
        return !batch.column(column).Present(batch.size).Empty();
      });
    });
  });
  Chunk chunk;
  for (uint64_t turn = index; reading_.Await(turn); turn += workers_.size()) {
    if (hooks.may_read && !hooks.may_read(turn)) break;
    if (!input.Next(spec().decode, index, chunk)) break;
    reading_.Finish();
    MR_RETURN_IF_ERROR(Decode(worker, chunk));
    if (hooks.decoded) MR_RETURN_IF_ERROR(hooks.decoded(index, turn));
    MR_RETURN_IF_ERROR(chunk.failure);
  }
  return absl::OkStatus();
}

absl::Status WorkerPool::Decode(Worker& worker, const Chunk& chunk) const {
  const std::scoped_lock lock(worker.mutex);
  worker.shard->counters()[Counter::kDroppedBytes] += chunk.discarded_bytes;
  worker.shard->store().SetNextOrdinal(chunk.offset);
  const uint64_t unusual_records = worker.shard->decoder().unfamiliar_records();
  MR_RETURN_IF_ERROR(worker.shard->Decode(chunk.morsels, WallClockMs()));
  if (plan_.watched_format && worker.shard->decoder().unfamiliar_records() > unusual_records)
    FindNewFields(worker, chunk);
  if (worker.examples.size() < kMaxSamples) {
    for (Sample& sample : worker.shard->rejects().TakeSamples())
      worker.examples.push_back({chunk.source, std::move(sample)});
  }
  return absl::OkStatus();
}

void WorkerPool::FindNewFields(Worker& worker, const Chunk& chunk) const {
  for (const Morsel& morsel : chunk.morsels) {
    if (morsel.kind != Morsel::Kind::kRecords || worker.searched_bytes > kMostSearchedBytes)
      continue;
    worker.searched_bytes += morsel.text.size();
    const Inference found = Infer(morsel.text, *plan_.watched_format).value_or(Inference());
    for (const ColumnGuess& column : found.columns) {
      if (column.listed && !IsWithinAny(column.name(), spec().schema()))
        worker.new_fields.insert(column.name());
    }
  }
}

absl::Status WorkerPool::CheckFieldsTurnedUp() {
  bool has_rows = false;
  std::vector<size_t> misses(spec().schema().size());  // The workers that have not seen it.
  for (const auto& worker : workers_) {
    const std::scoped_lock lock(worker->mutex);
    has_rows |= worker->shard->store().table().end_position() > 0;
    for (const size_t column : worker->unseen_columns)
      misses[column] += worker->shard->rejects().bad_values()[column] == 0;
  }
  const auto never_seen = std::ranges::find(misses, workers_.size());
  if (!has_rows || never_seen == misses.end()) return absl::OkStatus();
  const std::string& name = spec().schema().names()[never_seen - misses.begin()];
  const auto inside = std::ranges::find_if(
      plan_.known, [&](const std::string& known) { return known.ends_with("[0]." + name); });
  return BadInput("no record has a value for ", Quoted(name),
                  inside == plan_.known.end()
                      ? Suggest(name, plan_.known)
                      : absl::StrCat("; did you mean --rows ",
                                     Quoted(inside->substr(0, inside->rfind("[0].")) + "[]"), "?"));
}

Summary WorkerPool::Summarise() {
  Summary summary{.columns = spec().schema().names()};
  for (const auto& worker : workers_) {
    const std::scoped_lock lock(worker->mutex);
    summary.account.Add(worker->shard->TakeReport());
    summary.new_fields.insert(worker->new_fields.begin(), worker->new_fields.end());
    summary.examples.insert(summary.examples.end(), worker->examples.begin(),
                            worker->examples.end());
  }
  return summary;
}

}  // namespace millrace
