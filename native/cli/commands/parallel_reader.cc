#include "native/cli/commands/parallel_reader.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/runtime/ingest/zone_filter.h"
#include "native/base/clock.h"
#include "native/cli/input/input_review.h"

namespace millrace {

std::shared_ptr<ThreadedEngine> ParallelReader::MakeEngine(const QueryOptions& options,
                                                           bool has_one_thread) {
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
  const unsigned threads = options.threads > 0 ? options.threads : cores;
  return std::make_shared<ThreadedEngine>(
      runtime::EngineOptions{has_one_thread ? 1 : threads, UINT64_MAX, kMaxPartialBytes});
}

absl::StatusOr<std::unique_ptr<ParallelReader>> ParallelReader::Create(const InputPlan& plan,
                                                                       Settings settings) {
  MR_ASSIGN_OR_RETURN(StreamSpec spec, plan.spec->Revised(plan.inferrer->revision()));
  if (settings.engine == nullptr)
    settings.engine = MakeEngine(plan.options, settings.has_one_thread);
  std::unique_ptr<ParallelReader> reader(new ParallelReader(plan, settings.engine));
  reader->zone_filter_ = std::move(settings.zone_filter);
  const auto create = [&](runtime::Engine& engine) {
    return engine.CreateStream(std::make_shared<StreamSpec>(std::move(spec)),
                               {.answers_each_morsel = settings.answers_each_chunk,
                                .decoding = plan.decoding,
                                .continues = settings.continues},
                               {plan.inferrer, std::move(settings.plan)});
  };
  MR_RETURN_IF_ERROR(
      reader->engine_->Run(create, [&](runtime::Id id) { reader->stream_ = id; }).status());
  return reader;
}

absl::Status ParallelReader::Run(Input& input, const Hooks& hooks) {
  input.SetZoneFilter(std::bind_front(&ParallelReader::MayPass, this));
  std::vector<absl::Status> outcomes(engine_->workers());
  {
    std::vector<std::jthread> threads;
    threads.reserve(outcomes.size());
    for (uint32_t worker = 0; worker < outcomes.size(); ++worker) {
      threads.emplace_back([&, worker] {
        outcomes[worker] = Work(worker, input, hooks);
        reading_.Stop();
        if (outcomes[worker].ok()) return;
        input.Stop();
        if (hooks.failed) hooks.failed();
      });
    }
  }
  input.SetZoneFilter(nullptr);
  for (const absl::Status& outcome : outcomes) MR_RETURN_IF_ERROR(outcome);
  return absl::OkStatus();
}

absl::Status ParallelReader::Work(uint32_t worker, Input& input, const Hooks& hooks) {
  Chunk chunk;
  for (uint64_t turn = worker; reading_.Await(turn); turn += engine_->workers()) {
    if (hooks.may_read && !hooks.may_read(turn)) break;
    if (!input.Next(plan_.spec->decode, chunk)) break;
    // One worker's ordinals just follow on, so that no cut of the input changes how a sum rounds.
    const uint64_t least_ordinal = engine_->workers() > 1 ? chunk.offset : 0;
    runtime::Payload payload = Route(worker, chunk);
    const auto send = [&](runtime::Engine& engine) {
      return engine.Send(stream_, worker, std::move(payload), WallClockMs(), least_ordinal);
    };
    const auto sent = [&](runtime::Id /*call*/) { reading_.Finish(); };
    ThreadedEngine::Outcome receipt = engine_->Run(send, sent);
    if (hooks.read) hooks.read(turn, chunk);
    MR_RETURN_IF_ERROR(CheckHeaderOnce());
    MR_RETURN_IF_ERROR(receipt.status());
    NoteSkipped(chunk, std::move(receipt->samples));
    if (hooks.stored) MR_RETURN_IF_ERROR(hooks.stored(turn, receipt->result));
    MR_RETURN_IF_ERROR(chunk.failure);
  }
  return absl::OkStatus();
}

runtime::Payload ParallelReader::Route(uint32_t worker, const Chunk& chunk) {
  const std::pair key(chunk.source, chunk.sender);
  std::shared_ptr<Relay>& relay = relays_[key];
  if (relay == nullptr) relay = std::make_shared<Relay>();
  runtime::Payload payload{chunk.morsels};
  payload.owner =
      std::make_shared<std::pair<DictionaryRelay::SharedBuffers, std::shared_ptr<Relay>>>(
          relay->relay.Route(worker, payload.morsels), relay);
  for (Morsel& morsel : payload.morsels) morsel.dictionaries = &relay->by_worker[worker];
  if (chunk.ends_input) relays_.erase(key);
  return payload;
}

bool ParallelReader::MayPass(ZoneOf zone_of) {
  if (plan_.decoding.keeps_filtered) return true;
  if (zone_filter_) return zone_filter_(zone_of);
  const StreamSpecPtr spec = engine_->With(
      [&](const runtime::Engine& engine) { return engine.FindSpec(stream_).value_or(nullptr); });
  return spec == nullptr || MayPassWhere(*spec, zone_of);
}

// So that a slip in a name does not cost a reading of the whole input.
absl::Status ParallelReader::CheckHeaderOnce() {
  if (has_checked_header_) return absl::OkStatus();
  return engine_->With([&](const runtime::Engine& /*engine*/) {
    has_checked_header_ = !plan_.inferrer->revision().surveys_first_rows;
    return CheckHeader(plan_);
  });
}

void ParallelReader::NoteSkipped(const Chunk& chunk, std::vector<Sample> samples) {
  const std::scoped_lock lock(mutex_);
  discarded_bytes_ += chunk.discarded_bytes;
  for (Sample& sample : samples) examples_.push_back({chunk.source, std::move(sample)});
  if (examples_.size() <= kMaxSamples) return;
  std::ranges::stable_sort(examples_, {}, [](const Summary::Example& example) {
    return std::pair(example.source, example.sample.line);
  });
  examples_.resize(kMaxSamples);
}

runtime::StreamStats ParallelReader::Statistics() {
  return With([](runtime::StreamStats stats) { return stats; });
}

Summary ParallelReader::Summarise() {
  Summary summary = With([&](runtime::StreamStats stats) {
    Summary own{.metrics = std::move(stats.total)};
    for (const InferredColumn& column : plan_.inferrer->revision().columns)
      own.columns.push_back(column.name);
    return own;
  });
  summary.metrics.bad_values.resize(summary.columns.size());
  const std::scoped_lock lock(mutex_);
  summary.metrics.counters[Counter::kDroppedBytes] += discarded_bytes_;
  summary.examples = examples_;
  return summary;
}

}  // namespace millrace
