#include "native/cli/commands/parallel_reader.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "native/base/clock.h"

namespace millrace {
namespace {

// Inferring is slow, so a feed whose layout never settles is searched for new fields only this far.
constexpr size_t kMostSearchedBytes = 8 * kMiB;

unsigned ThreadCount(const QueryOptions& options) {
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

ParallelReader::ParallelReader(const InputPlan& plan, std::shared_ptr<const StreamSpec> spec,
                               uint32_t workers)
    : plan_(plan), spec_(std::move(spec)), engine_({workers, UINT64_MAX, kMaxPartialBytes}) {}

absl::StatusOr<std::unique_ptr<ParallelReader>> ParallelReader::Create(const InputPlan& plan,
                                                                       const QueryOptions& options,
                                                                       const QuerySpec* query,
                                                                       bool answers_each_chunk) {
  MR_ASSIGN_OR_RETURN(StreamSpec parsed, StreamSpec::Parse(plan.stream));
  const auto spec = std::make_shared<const StreamSpec>(std::move(parsed));
  // Without `rows`, a record that has none of the named fields is a row like any other.
  runtime::StreamSettings settings{.answers_each_morsel = answers_each_chunk,
                                   .ignores_unmatched = spec->decode.rows.empty()};
  for (const std::string& name : plan.unseen) {
    MR_ASSIGN_OR_RETURN(settings.expected_columns.emplace_back(),
                        spec->schema().Require(name, "column"));
  }
  if (query != nullptr) {
    MR_ASSIGN_OR_RETURN(QueryPlan planned, PlanQuery(*query, spec->table(), BuiltinCatalog()));
    settings.standing_query = std::make_shared<QueryPlan>(std::move(planned));
  }
  std::unique_ptr<ParallelReader> reader(new ParallelReader(plan, spec, ThreadCount(options)));
  const auto create = [&](runtime::Engine& engine) {
    return reader->stream_ = engine.CreateStream(spec, std::move(settings));
  };
  MR_RETURN_IF_ERROR(reader->engine_.Run(create).status());
  return reader;
}

absl::Status ParallelReader::Run(Input& input, const Hooks& hooks) {
  std::vector<absl::Status> outcomes(engine_.workers());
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
  for (const absl::Status& outcome : outcomes) MR_RETURN_IF_ERROR(outcome);
  return absl::OkStatus();
}

absl::Status ParallelReader::Work(uint32_t worker, Input& input, const Hooks& hooks) {
  Chunk chunk;
  size_t searched_bytes = 0;
  for (uint64_t turn = worker; reading_.Await(turn); turn += engine_.workers()) {
    if (hooks.may_read && !hooks.may_read(turn)) break;
    if (!input.Next(spec_->decode, worker, chunk)) break;
    // One worker's ordinals just follow on, so that no cut of the input changes how a sum rounds.
    const uint64_t least_ordinal = engine_.workers() > 1 ? chunk.offset : 0;
    const auto send = [&](runtime::Engine& engine) {
      return engine.Send(stream_, worker, {chunk.morsels}, WallClockMs(), least_ordinal);
    };
    MR_ASSIGN_OR_RETURN(runtime::Answer receipt,
                        engine_.Run(send, [&](runtime::Id) { reading_.Finish(); }));
    NoteSkipped(chunk, std::move(receipt.samples));
    if (plan_.watched_format && receipt.had_new_layouts) FindNewFields(chunk, searched_bytes);
    if (hooks.stored) MR_RETURN_IF_ERROR(hooks.stored(turn, receipt.result));
    MR_RETURN_IF_ERROR(chunk.failure);
  }
  return absl::OkStatus();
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

void ParallelReader::FindNewFields(const Chunk& chunk, size_t& searched_bytes) {
  for (const Morsel& morsel : chunk.morsels) {
    if (morsel.kind != Morsel::Kind::kRecords || searched_bytes > kMostSearchedBytes) continue;
    searched_bytes += morsel.text.size();
    const Inference found = Infer(morsel.text, *plan_.watched_format).value_or(Inference());
    const std::scoped_lock lock(mutex_);
    for (const ColumnGuess& column : found.columns) {
      if (column.listed && !IsWithinAny(column.name(), spec_->schema()))
        new_fields_.insert(column.name());
    }
  }
}

runtime::StreamStats ParallelReader::Statistics() {
  return *engine_.With([&](const runtime::Engine& engine) { return engine.Statistics(stream_); });
}

absl::Status ParallelReader::CheckFieldsTurnedUp() {
  runtime::StreamStats stats = Statistics();
  stats.total.bad_values.resize(spec_->schema().size());
  std::ranges::sort(stats.unseen_columns);
  const auto never_seen = std::ranges::find_if(
      stats.unseen_columns, [&](size_t column) { return stats.total.bad_values[column] == 0; });
  if (stats.total.counters[Counter::kRowsIn] == 0 || never_seen == stats.unseen_columns.end())
    return absl::OkStatus();

  const std::string& name = spec_->schema().names()[*never_seen];
  const auto inside = std::ranges::find_if(
      plan_.known, [&](const std::string& known) { return known.ends_with("[0]." + name); });
  return BadInput("no record has a value for ", Quoted(name),
                  inside == plan_.known.end()
                      ? Suggest(name, plan_.known)
                      : absl::StrCat("; did you mean --rows ",
                                     Quoted(inside->substr(0, inside->rfind("[0].")) + "[]"), "?"));
}

Summary ParallelReader::Summarise() {
  StreamMetrics metrics = Statistics().total;
  const std::scoped_lock lock(mutex_);
  metrics.counters[Counter::kDroppedBytes] += discarded_bytes_;
  metrics.bad_values.resize(spec_->schema().size());
  return {spec_->schema().names(), std::move(metrics), examples_, new_fields_};
}

}  // namespace millrace
