#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/parser/sql/parser.h"
#include "core/runtime/ingest/zone_filter.h"
#include "native/base/clock.h"
#include "native/cli/commands/commands.h"
#include "native/cli/commands/sql_source.h"
#include "native/cli/output/terminal.h"
#include "native/cli/sql_flags.h"

namespace millrace {
namespace {

// Whether some rows of a table can be printed before the rest of it has been read.
bool PassesRowsOn(const LogicalPlan& plan) {
  if (plan.As<LogicalUnion>() != nullptr) return std::ranges::any_of(plan.inputs, PassesRowsOn);
  if (plan.As<LogicalFilter>() != nullptr || plan.As<LogicalProject>() != nullptr ||
      plan.As<LogicalJoin>() != nullptr)
    return PassesRowsOn(plan.inputs.front());
  return plan.As<LogicalScan>() != nullptr;
}

bool StreamsRows(const QueryPlan& plan) {
  const auto& sort = std::get<LogicalSort>(plan.root.op);
  return sort.keys.empty() && sort.offset == 0 && PassesRowsOn(plan.root.inputs.front());
}

// The condition that all the rows of some scan of `table` must meet, if there is one.
const BoundExpression* FindScanFilter(const LogicalPlan& plan, size_t table) {
  const auto* filter = plan.As<LogicalFilter>();
  const auto* scan = filter != nullptr ? plan.inputs.front().As<LogicalScan>() : nullptr;
  if (scan != nullptr && scan->table == table) return &filter->condition;
  for (const LogicalPlan& input : plan.inputs) {
    if (const BoundExpression* condition = FindScanFilter(input, table)) return condition;
  }
  return nullptr;
}

// One run of `millrace sql`. The query says which table it needs next, and that is read into it.
class SqlRun {
 public:
  SqlRun(SqlSpec spec, sql::Statement statement, const QueryOptions& options, Printer& printer)
      : spec_(std::move(spec)),
        statement_(std::move(statement)),
        options_(options),
        printer_(printer) {}

  absl::StatusOr<ExitStatus> Run() {
    MR_ASSIGN_OR_RETURN(sources_, SqlSource::OpenAll(statement_, spec_, options_));
    MR_RETURN_IF_ERROR(FindColumns());
    if (statement_.kind == sql::Statement::Kind::kDescribe) MR_RETURN_IF_ERROR(LookAhead());
    absl::Status printed = Print();
    // The types that it could not be planned with may not be those of the whole input.
    if (!printed.ok() && !was_planned_ && !has_looked_ahead_ && RewindAll().ok()) {
      MR_RETURN_IF_ERROR(LookAhead());
      printed = Print();
    }
    MR_RETURN_IF_ERROR(printed);
    MR_RETURN_IF_ERROR(printer_.Finish());
    ExitStatus status = kDone;
    for (const auto& [table, reader] : readers_)
      status = std::max(status, sources_[table]->run().Conclude(*reader));
    return status;
  }

 private:
  absl::Status FindColumns() {
    for (const std::string& argument : options_.sources)
      catalog_.other_names.push_back(argument.substr(0, argument.find('=')));
    // Only a query that can print as it goes has a reason not to wait for a slow source.
    for (const auto& source : sources_)
      catalog_.tables.emplace_back(source->name()).info.schema.SetOpen(true);
    const absl::StatusOr<QueryPlan> outline = Plan();
    const Input::Patience patience = outline.ok() && !StreamsRows(*outline)
                                         ? Input::Patience::kEndless
                                         : Input::Patience::kMoment;
    return SqlSource::FindColumns(sources_, statement_, spec_, options_, patience);
  }

  absl::Status Print() {
    streams_rows_ = false;
    MR_ASSIGN_OR_RETURN(const QueryPlan plan, PlanAsKnown());
    streams_rows_ = StreamsRows(plan);
    limit_ = streams_rows_ ? std::get<LogicalSort>(plan.root.op).limit : kNoLimit;
    return streams_rows_ && limit_ == kNoLimit ? PrintAsTheyCome() : PrintOnceSettled();
  }

  // A limit on rows that are passed on is kept by their relay.
  absl::StatusOr<QueryPlan> Plan() {
    was_planned_ = false;
    MR_ASSIGN_OR_RETURN(QueryPlan plan,
                        sql::Plan(statement_, spec_, catalog_, now_, BuiltinCatalog()));
    was_planned_ = true;
    if (!streams_rows_) return plan;
    if (!StreamsRows(plan))
      return BadInput("a column changed its type while rows were being printed; declare its type");
    std::get<LogicalSort>(plan.root.op).limit = kNoLimit;
    return plan;
  }

  absl::StatusOr<QueryPlan> PlanAsKnown() {
    for (size_t i = 0; i < sources_.size(); ++i) {
      MR_ASSIGN_OR_RETURN(catalog_.tables[i], sources_[i]->Describe());
    }
    return Plan();
  }

  absl::Status RewindAll() {
    for (const auto& [table, reader] : std::exchange(readers_, {}))
      MR_RETURN_IF_ERROR(sources_[table]->run().finite().Rewind());
    return absl::OkStatus();
  }

  absl::Status LookAhead() {
    if (std::exchange(has_looked_ahead_, true)) return absl::OkStatus();
    for (const auto& source : sources_) {
      InputRun& run = source->run();
      if (IsRegularFile(STDOUT_FILENO)) run.ShowProgress();
      run.finite().SetKeepsInput(true);
      MR_ASSIGN_OR_RETURN(const bool is_whole,
                          run.LookAhead(kNoLimit, printer_.has_fixed_columns()));
      is_live_ |= !is_whole;
      run.HideProgress();
      MR_RETURN_IF_ERROR(run.finite().Rewind());
    }
    return absl::OkStatus();
  }

  absl::Status PrintAsTheyCome() {
    MR_RETURN_IF_ERROR(LookAhead());
    prints_at_once_ = true;
    return Execute(std::bind_front(&Printer::Print, &printer_)).status();
  }

  absl::Status PrintOnceSettled() {
    std::vector<std::pair<Result, size_t>> held;
    const auto hold = [&](const Result& result, size_t rows) {
      if (!held.empty() && held.back().second == 0) held.pop_back();
      held.emplace_back(result, rows);
      return absl::OkStatus();
    };
    for (bool is_settled = false; !is_settled;) {
      held.clear();
      MR_ASSIGN_OR_RETURN(is_settled, Execute(hold));
    }
    for (const auto& [result, rows] : held) MR_RETURN_IF_ERROR(printer_.Print(result, rows));
    return absl::OkStatus();
  }

  // Returns false if a table's later rows changed its columns, so that it must all be done again.
  absl::StatusOr<bool> Execute(const RowRelay::Receiver& receiver) {
    MR_RETURN_IF_ERROR(RewindAll());
    MR_ASSIGN_OR_RETURN(const QueryPlan plan, PlanAsKnown());
    ParallelReader::Settings settings{.answers_each_chunk = streams_rows_,
                                      .engine = ParallelReader::MakeEngine(options_, is_live_)};
    const auto ask = [&](ThreadedEngine::Call call) {
      return settings.engine->Run(call, [&](runtime::Id id) { settings.continues = id; });
    };
    MR_ASSIGN_OR_RETURN(runtime::Answer answer,
                        ask([&](runtime::Engine& engine) { return engine.FeedQuery(plan); }));
    uint64_t wanted = limit_;
    while (answer.awaited_table) {
      const size_t table = *answer.awaited_table;
      RowRelay relay(receiver, wanted);
      MR_ASSIGN_OR_RETURN(
          const bool is_settled,
          Feed(table, plan, settings, streams_rows_ ? relay.MakeHooks() : ParallelReader::Hooks()));
      if (!is_settled) return false;
      ParallelReader& reader = *readers_.at(table);
      if (wanted == 0) {
        sources_[table]->run().ReviewPart(reader, "LIMIT");
        return true;
      }
      MR_RETURN_IF_ERROR(sources_[table]->run().Review(reader));
      MR_ASSIGN_OR_RETURN(answer, ask([&](runtime::Engine& engine) {
                            return engine.FinishStandingQuery(reader.stream());
                          }));
    }
    MR_RETURN_IF_ERROR(RowRelay(receiver, wanted).Pass(answer.result));
    return true;
  }

  absl::StatusOr<bool> Feed(size_t table, const QueryPlan& plan, ParallelReader::Settings settings,
                            const ParallelReader::Hooks& hooks) {
    SqlSource& source = *sources_[table];
    FiniteReader& finite = source.run().finite();
    if (readers_.contains(table)) MR_RETURN_IF_ERROR(finite.Rewind());
    const bool is_only_scan = CountScans(plan.root) == 1;
    finite.SetKeepsInput(!is_only_scan);
    if (prints_at_once_) finite.spool().SetPatience(Input::Patience::kNone);
    if (prints_at_once_ && CountScans(plan.root, table) == 1) finite.spool().Close();
    if (!prints_at_once_ || IsRegularFile(STDOUT_FILENO)) source.run().ShowProgress();
    settings.plan = [this, table](const TableInfo& info) {
      catalog_.tables[table] = sources_[table]->Describe(info);
      return Plan();
    };
    if (const BoundExpression* condition = FindScanFilter(plan.root, table);
        condition != nullptr && CountScans(plan.root, table) == 1) {
      MR_ASSIGN_OR_RETURN(StreamSpec spec,
                          source.plan().spec->Revised(source.plan().inferrer->revision()));
      settings.zone_filter = [condition = *condition,
                              decode = std::move(spec.decode)](ZoneOf zone_of) {
        return MayHoldInZones(condition, decode, zone_of);
      };
    }
    absl::Status outcome;
    MR_ASSIGN_OR_RETURN(readers_[table], finite.Read(settings, hooks, outcome));
    source.run().HideProgress();
    // A fault may be one of reading the first rows by the wrong type.
    if (!prints_at_once_ && finite.MustReadAgain(*readers_[table])) return false;
    MR_RETURN_IF_ERROR(outcome);
    return true;
  }

  static size_t CountScans(const LogicalPlan& plan, std::optional<size_t> table = std::nullopt) {
    const auto* scan = plan.As<LogicalScan>();
    size_t count = scan != nullptr && scan->table == table.value_or(scan->table) ? 1 : 0;
    for (const LogicalPlan& input : plan.inputs) count += CountScans(input, table);
    return count;
  }

  const SqlSpec spec_;
  const sql::Statement statement_;
  const QueryOptions& options_;
  Printer& printer_;
  const double now_ = WallClockMs();
  SqlSource::List sources_;
  sql::Catalog catalog_;
  std::map<size_t, std::unique_ptr<ParallelReader>> readers_;  // Each table's latest.

  bool was_planned_ = false;  // When that was last tried.
  bool has_looked_ahead_ = false;
  bool streams_rows_ = false;
  bool prints_at_once_ = false;
  bool is_live_ = false;
  uint64_t limit_ = kNoLimit;
};

absl::StatusOr<ExitStatus> RunSql(const QueryOptions& given, const SqlOptions& sql) {
  QueryOptions options = given;
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<Printer> printer, OpenOutput(options));
  MR_RETURN_IF_ERROR(GivenColumns(options).status());
  MR_ASSIGN_OR_RETURN(SqlSpec spec, TakeSqlSpec(sql, options));
  MR_ASSIGN_OR_RETURN(sql::Statement statement, sql::Parse(spec.text));
  return SqlRun(std::move(spec), std::move(statement), options, *printer).Run();
}

absl::StatusOr<ExitStatus> PrintFunctions(const QueryOptions& options) {
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<Printer> printer, OpenOutput(options));
  Result result;
  for (const char* name : {"sql", "kind", "arguments", "expression"})
    MR_RETURN_IF_ERROR(result.schema.Add(name, Type::kText));
  result.frame = RecordBatch(result.schema.types());
  for (const sql::FunctionInfo& function : sql::ListFunctions(BuiltinCatalog())) {
    auto column = result.frame.columns.begin();
    for (const std::string_view text : std::initializer_list<std::string_view>{
             function.name, function.kind, function.arguments, function.older_name})
      (*column++)->PushString(text);
  }
  MR_RETURN_IF_ERROR(printer->Print(result, result.frame.rows()));
  MR_RETURN_IF_ERROR(printer->Finish());
  return kDone;
}

}  // namespace

ExitStatus RunSqlCommand(const QueryOptions& options, const SqlOptions& sql) {
  return ExitWith(RunSql(options, sql));
}

ExitStatus RunFunctionsCommand(const QueryOptions& options) {
  return ExitWith(PrintFunctions(options));
}

}  // namespace millrace
