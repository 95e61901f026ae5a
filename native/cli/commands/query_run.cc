#include "native/cli/commands/query_run.h"

#include <algorithm>
#include <string>

namespace millrace {

absl::StatusOr<std::unique_ptr<QueryRun>> QueryRun::Create(const QuerySpec& question,
                                                           WorkerPool& pool, Printer& printer) {
  std::unique_ptr<QueryRun> run(new QueryRun(question, pool, printer));
  if (question.query["limit"].is_number()) run->rows_to_print_ = question.query["limit"].count();
  while (run->queries_.size() < pool.size()) {
    MR_ASSIGN_OR_RETURN(
        run->queries_.emplace_back(),
        Query::Create(question.query, pool.spec().schema(), pool.spec().time_column));
  }
  return run;
}

absl::Status QueryRun::Read(Input& input) {
  WorkerPool::Hooks hooks{
      .stored = [this](size_t worker,
                       const Batch& batch) { queries_[worker]->Add(batch, Mask::All(batch.size)); },
      .failed = [this] { printing_.Stop(); }};
  if (question_.streams_rows)
    hooks.decoded = [this](size_t worker, uint64_t turn) {
      return PrintChunk(*queries_[worker], turn);
    };
  // With a limit, the input is read no further than is printed: it may never end.
  if (question_.streams_rows && question_.query["limit"].is_number())
    hooks.may_read = [this](uint64_t turn) {
      return printing_.Await(turn) && (turn == 0 || rows_to_print_ > 0);
    };
  return pool_.Run(input, hooks);
}

absl::Status QueryRun::Finish() {
  if (const absl::Status unseen = pool_.CheckFieldsTurnedUp(); !unseen.ok()) {
    if (!question_.streams_rows || rows_to_print_ > 0) return unseen;
    Log(absl::StrCat("as far as --limit let it read, ", unseen.message()));
  }
  if (question_.streams_rows) return printer_.Finish();

  std::vector<std::string> partials;
  for (const auto& query : queries_) {
    MR_ASSIGN_OR_RETURN(partials.emplace_back(), query->TakePartial());
  }
  const std::vector<std::string_view> views(partials.begin(), partials.end());
  MR_ASSIGN_OR_RETURN(const Result result, queries_.front()->Finish(views));
  MR_RETURN_IF_ERROR(printer_.Print(result, result.frame.rows()));
  return printer_.Finish();
}

absl::Status QueryRun::PrintChunk(Query& query, uint64_t turn) {
  MR_ASSIGN_OR_RETURN(const Result result, query.TakeResult());
  if (!printing_.Await(turn)) return absl::OkStatus();
  const auto rows = static_cast<size_t>(std::min<uint64_t>(result.frame.rows(), rows_to_print_));
  rows_to_print_ -= rows;
  MR_RETURN_IF_ERROR(printer_.Print(result, rows));
  printing_.Finish();
  return absl::OkStatus();
}

}  // namespace millrace
