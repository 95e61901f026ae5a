#include "native/cli/commands/finite_reader.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace millrace {
namespace {

bool CanChange(const ColumnRevision& revision) {
  return revision.surveys_first_rows || revision.openness == Openness::kGaining ||
         std::ranges::any_of(revision.columns, [](const InferredColumn& column) {
           return column.watch.reach != ColumnWatch::Reach::kNone;
         });
}

}  // namespace

absl::StatusOr<std::unique_ptr<ParallelReader>> FiniteReader::ReadUntilSettled(
    const ParallelReader::Settings& settings, const ParallelReader::Hooks& hooks,
    absl::Status& outcome) {
  while (true) {
    MR_ASSIGN_OR_RETURN(std::unique_ptr<ParallelReader> reader, Read(settings, hooks, outcome));
    if (!outcome.ok() || !MustReadAgain(*reader)) return reader;
    if (!spool_.can_rewind()) {
      return LimitExceeded(Quoted(plan_.inferrer->last_changed()),
                           " came or changed its type late in the input, and there was no room in "
                           "TMPDIR to keep that for another reading; declare it with --column");
    }
    MR_RETURN_IF_ERROR(Rewind());
  }
}

absl::StatusOr<std::unique_ptr<ParallelReader>> FiniteReader::Read(
    const ParallelReader::Settings& settings, ParallelReader::Hooks hooks, absl::Status& outcome) {
  hooks.read = [this, read = std::move(hooks.read)](uint64_t turn, const Chunk& chunk) {
    // A binary input states its types, and so may need no copy.
    const auto is_final = [&](const auto& /*stats*/) {
      return !CanChange(plan_.inferrer->revision());
    };
    if (turn == 0 && !keeps_input_ && current_->With(is_final)) spool_.Close();
    spool_.Keep(turn, chunk);
    if (read) read(turn, chunk);
  };
  MR_ASSIGN_OR_RETURN(std::unique_ptr<ParallelReader> reader,
                      ParallelReader::Create(plan_, settings));
  current_ = reader.get();
  outcome = reader->Run(spool_, hooks);
  return reader;
}

bool FiniteReader::MustReadAgain(ParallelReader& reader) const {
  // Only a worker that has had a morsel since has told of its restart.
  const auto census = [&](runtime::Engine& engine) { return engine.TakeCensus(reader.stream()); };
  reader.engine().Run(census).IgnoreError();
  const runtime::StreamStats stats = reader.Statistics();
  if (stats.has_restarted) return true;

  const std::vector<InferredColumn> columns = plan_.inferrer->revision().columns;
  bool has_changed = false;
  for (size_t i = 0; i < std::min(columns.size(), stats.total.coverage.columns.size()); ++i) {
    const Coverage::Column& column = stats.total.coverage.columns[i];
    if (column.bad_values > column.values)
      has_changed |= plan_.inferrer->KeepAsText(columns[i].name);
  }
  return has_changed;
}

absl::Status FiniteReader::Rewind() {
  if (!spool_.can_rewind()) return LimitExceeded("there is no room in TMPDIR to keep the input");
  plan_.inferrer->Rewind();
  spool_.Rewind();
  return absl::OkStatus();
}

}  // namespace millrace
