#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/base/clock.h"
#include "native/cli/commands/view_sources.h"
#include "native/cli/commands/watched_input.h"
#include "native/cli/format_flags.h"
#include "native/cli/output/figures.h"
#include "native/cli/sql_flags.h"

namespace millrace {
namespace {

std::vector<std::string> DescribeLeftOutOfView(const LeftOutRows& left_out) {
  std::vector<std::string> parts;
  if (left_out.late > 0) parts.push_back(Counted(left_out.late, "row") + " late (see --lateness)");
  if (left_out.no_time > 0) parts.push_back(Counted(left_out.no_time, "row") + " with no time");
  return parts;
}

// Files are read to their end first, those with keys before the rest, and then live sources
// together.
class ViewReader final : public WindowReader {
 public:
  ViewReader(QueryOptions options, bool on_screen)
      : options_(std::move(options)), on_screen_(on_screen) {
    signals_->OnInterrupt(this, [this] { is_interrupted_ = true; });
  }

  ~ViewReader() override {
    signals_->OnInterrupt(this, nullptr);
    StopInputs();
    threads_.clear();
  }

  absl::Status Open(const SqlOptions& sql) {
    MR_RETURN_IF_ERROR(GivenColumns(options_).status());
    MR_ASSIGN_OR_RETURN(spec_.sql, TakeSqlSpec(sql, options_));
    spec_.keep_windows = sql.keep_windows.value_or(spec_.keep_windows);
    MR_ASSIGN_OR_RETURN(sources_, OpenViewSources(spec_.sql, options_, sql));
    engine_ = ParallelReader::MakeEngine(options_, /*has_one_thread=*/false);
    for (const auto& source : sources_) {
      Table& table = tables_.emplace_back(*source);
      MR_ASSIGN_OR_RETURN(table.reader,
                          ParallelReader::Create(source->plan(), {.engine = engine_}));
      table.watched.emplace(source->plan(), source->open(), *table.reader, on_screen_);
    }
    const auto add = [&](runtime::Engine& engine) { return engine.AddView(spec_, WallClockMs()); };
    MR_RETURN_IF_ERROR(engine_->Run(add, [&](runtime::Id id) { view_ = id; }).status());

    for (const bool keyed : {true, false}) {
      for (Table& table : tables_) {
        if (table.source.is_finite() && table.source.plan().spec->is_keyed() == keyed)
          MR_RETURN_IF_ERROR(Feed(table));
      }
    }
    if (is_interrupted_ && std::ranges::any_of(sources_, &SqlSource::is_finite))
      return WithCode("CANCELLED", "it was stopped before its files had been read");
    StartLiveSources();
    return absl::OkStatus();
  }

  std::stop_token ended() const override { return ended_.get_token(); }
  Signals& signals() override { return *signals_; }

  absl::StatusOr<WindowResult> Read(size_t /*slices*/) override {
    // A source that has yet to be read is not silent.
    const runtime::ViewRead how{
        .now = WallClockMs(),
        .lets_time_pass = std::ranges::all_of(
            tables_, [](const Table& table) { return table.has_begun.load(); })};
    MR_ASSIGN_OR_RETURN(runtime::Answer answer, engine_->Run([&](runtime::Engine& engine) {
      return engine.ReadView(view_, how);
    }));
    const ResultInfo info = answer.result.info;
    left_out_ = info.left_out;
    WindowResult reading{.result = std::move(answer.result),
                         .start = info.start,
                         .partial = info.partial,
                         .shows_span = info.partial};
    while (std::ranges::count(info.view->group_columns, reading.keys) > 0) ++reading.keys;
    if (!on_screen_) {
      std::vector<std::string> rows = JsonRows(reading.result.schema, reading.result.frame);
      if (IsMissing(changed_at_) || rows != last_rows_) changed_at_ = std::floor(how.now);
      last_rows_ = std::move(rows);
      reading.end = changed_at_;
    }
    const std::vector<std::string> left_out = DescribeLeftOutOfView(left_out_);
    std::ranges::copy(left_out, std::back_inserter(on_screen_ ? reading.facts : reading.warnings));
    if (info.view->pending > 0)
      reading.facts.push_back(Counted(info.view->pending, "row") + " pending");
    for (Table& table : tables_) table.watched->Describe(ended_.stop_requested(), {}, reading);
    return reading;
  }

  absl::StatusOr<ExitStatus> Conclude() override {
    threads_.clear();
    for (const Table& table : tables_) MR_RETURN_IF_ERROR(table.outcome);
    ExitStatus status = kDone;
    for (Table& table : tables_) {
      MR_ASSIGN_OR_RETURN(const ExitStatus own, table.watched->Conclude());
      status = std::max(status, own);
    }
    const std::vector<std::string> left_out = DescribeLeftOutOfView(left_out_);
    if (!left_out.empty() && !options_.quiet)
      Log("left out of the view: " + absl::StrJoin(left_out, ", "));
    return status;
  }

 private:
  struct Table {
    explicit Table(SqlSource& source) : source(source) {}

    SqlSource& source;
    std::unique_ptr<ParallelReader> reader;
    std::optional<WatchedInput> watched;
    std::atomic<bool> has_begun = false;
    absl::Status outcome;
  };

  absl::Status Feed(Table& table) {
    Spool& spool = table.source.run().finite().spool();
    spool.SetPatience(Input::Patience::kNone);
    spool.Close();
    const auto may_read = [&](uint64_t /*turn*/) {
      return !is_interrupted_ || !table.source.is_finite();
    };
    const auto read = [&](uint64_t /*turn*/, const Chunk& /*chunk*/) { table.has_begun = true; };
    const absl::Status outcome = table.reader->Run(spool, {may_read, read});
    table.has_begun = true;
    MR_RETURN_IF_ERROR(outcome);
    return engine_
        ->Run([&](runtime::Engine& engine) {
          return engine.Release(table.reader->stream(), WallClockMs());
        })
        .status();
  }

  void StartLiveSources() {
    for (Table& table : tables_) {
      if (table.source.is_finite()) continue;
      ++running_;
      threads_.emplace_back([this, &table] {
        table.outcome = Feed(table);
        if (!table.outcome.ok() || (options_.strict && table.reader->Summarise().has_bad_input()))
          StopInputs();
        NoteEnd();
      });
    }
    NoteEnd();
  }

  void NoteEnd() {
    if (--running_ == 0) ended_.request_stop();
  }

  void StopInputs() {
    for (const auto& source : sources_) source->open().input().Stop();
  }

  QueryOptions options_;
  const bool on_screen_;
  const std::shared_ptr<Signals> signals_ = Signals::Shared();
  std::atomic<bool> is_interrupted_ = false;
  ViewSpec spec_;
  SqlSource::List sources_;
  std::shared_ptr<ThreadedEngine> engine_;
  std::deque<Table> tables_;
  runtime::Id view_ = 0;

  LeftOutRows left_out_;
  std::vector<std::string> last_rows_;
  double changed_at_ = kMissing;

  std::atomic<size_t> running_ = 1;  // The live sources, and whoever starts them.
  std::stop_source ended_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WindowReader>> WindowReader::OfSql(QueryOptions options,
                                                                  const SqlOptions& sql,
                                                                  bool on_screen) {
  auto watched = std::make_unique<ViewReader>(std::move(options), on_screen);
  MR_RETURN_IF_ERROR(watched->Open(sql));
  return watched;
}

}  // namespace millrace
