#include "native/cli/query_run.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/text.h"

namespace millrace {

absl::StatusOr<std::unique_ptr<QueryRun>> QueryRun::Create(const InputPlan& plan,
                                                           const Question& question,
                                                           unsigned threads) {
  std::unique_ptr<QueryRun> run(new QueryRun(plan, question));
  if (question.query["limit"].is_number()) run->rows_to_print_ = question.query["limit"].count();
  for (unsigned index = 0; index < threads; ++index) {
    Worker& worker = *run->workers_.emplace_back(std::make_unique<Worker>());
    MR_ASSIGN_OR_RETURN(worker.shard, Shard::Create(plan.stream, index));
    const StreamSpec& spec = worker.shard->spec();
    MR_ASSIGN_OR_RETURN(worker.query,
                        Query::Create(question.query, spec.schema(), spec.time_column));
    for (const std::string& name : plan.unseen) {
      MR_ASSIGN_OR_RETURN(worker.unseen_columns.emplace_back(),
                          spec.schema().Require(name, "column"));
    }
    // Without `rows`, a record that has none of the named fields is a row like any other.
    if (spec.decode.rows.empty()) worker.shard->tally().IgnoreUnmatched();
    worker.shard->Observe([&worker](const Batch& batch) {
      worker.query->Add(batch, Mask::All(batch.size));
      std::erase_if(worker.unseen_columns, [&](size_t column) {
        return !batch.column(column).Present(batch.size).Empty();
      });
    });
  }
  return run;
}

absl::Status QueryRun::Run(ChunkReader& reader, Printer& printer) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers_.size());
    for (size_t index = 0; index < workers_.size(); ++index) {
      threads.emplace_back([&, index] {
        workers_[index]->status = Work(index, reader, printer);
        reading_.Stop();
        if (!workers_[index]->status.ok()) printing_.Stop();
      });
    }
  }
  for (const auto& worker : workers_) MR_RETURN_IF_ERROR(worker->status);
  if (!question_.streams_rows || rows_to_print_ > 0) MR_RETURN_IF_ERROR(CheckFieldsTurnedUp());
  if (question_.streams_rows) return printer.Finish();

  std::vector<std::string> partials;
  for (const auto& worker : workers_) {
    MR_ASSIGN_OR_RETURN(partials.emplace_back(), worker->query->TakePartial());
  }
  const std::vector<std::string_view> views(partials.begin(), partials.end());
  MR_ASSIGN_OR_RETURN(const Result result, workers_.front()->query->Finish(views));
  MR_RETURN_IF_ERROR(printer.Print(result, result.frame.rows()));
  return printer.Finish();
}

absl::Status QueryRun::Work(size_t index, ChunkReader& reader, Printer& printer) {
  Worker& worker = *workers_[index];
  Chunk chunk;
  for (uint64_t turn = index; reading_.Await(turn); turn += workers_.size()) {
    // With a limit, the input is read no further than is printed: it may never end.
    const bool limited = question_.streams_rows && question_.query["limit"].is_number();
    if (limited && (!printing_.Await(turn) || (turn > 0 && rows_to_print_ == 0))) break;
    if (!reader.Next(index, chunk)) break;
    reading_.Finish();

    worker.shard->counters()[Counter::kDroppedBytes] += chunk.discarded_bytes;
    worker.shard->store().SetNextOrdinal(chunk.offset);
    MR_RETURN_IF_ERROR(
        worker.shard->Decode(chunk.pieces, static_cast<double>(absl::ToUnixMillis(absl::Now()))));
    if (worker.examples.size() < kMaxSamples) {
      for (Sample& sample : worker.shard->tally().TakeSamples())
        worker.examples.push_back({chunk.source, std::move(sample)});
    }
    if (question_.streams_rows) MR_RETURN_IF_ERROR(PrintChunk(*worker.query, turn, printer));
    MR_RETURN_IF_ERROR(chunk.failure);
  }
  return absl::OkStatus();
}

absl::Status QueryRun::PrintChunk(Query& query, uint64_t turn, Printer& printer) {
  MR_ASSIGN_OR_RETURN(const Result result, query.TakeResult());
  if (!printing_.Await(turn)) return absl::OkStatus();
  const auto rows = static_cast<size_t>(std::min<uint64_t>(result.frame.rows(), rows_to_print_));
  rows_to_print_ -= rows;
  MR_RETURN_IF_ERROR(printer.Print(result, rows));
  printing_.Finish();
  return absl::OkStatus();
}

absl::Status QueryRun::CheckFieldsTurnedUp() const {
  const Schema& schema = spec().schema;
  const bool no_rows = std::ranges::all_of(workers_, [](const auto& worker) {
    return worker->shard->store().table().TakeSnapshot().end_position == 0;
  });
  for (const size_t column : workers_.front()->unseen_columns) {
    const auto never_seen = [&](const auto& worker) {
      return std::ranges::count(worker->unseen_columns, column) != 0 &&
             worker->shard->tally().bad_values()[column] == 0;
    };
    if (no_rows || !std::ranges::all_of(workers_, never_seen)) continue;
    const std::string& name = schema.names()[column];
    const auto inside = std::ranges::find_if(
        plan_.known, [&](const std::string& known) { return known.ends_with("[0]." + name); });
    return BadInput(
        "no record has a value for ", Quoted(name),
        inside == plan_.known.end()
            ? Suggest(name, plan_.known)
            : absl::StrCat("; did you mean --rows ",
                           Quoted(inside->substr(0, inside->rfind("[0].")) + "[]"), "?"));
  }
  return absl::OkStatus();
}

Summary QueryRun::TakeSummary() {
  Summary summary{.columns = spec().schema.names(),
                  .bad_values = std::vector<uint64_t>(spec().schema.size())};
  for (const auto& worker : workers_) {
    const Report report = worker->shard->TakeReport();
    summary.counters += report.counters;
    for (size_t i = 0; i < report.bad_values.size(); ++i)
      summary.bad_values[i] += report.bad_values[i];
    std::ranges::move(worker->examples, std::back_inserter(summary.examples));
  }
  return summary;
}

}  // namespace millrace
