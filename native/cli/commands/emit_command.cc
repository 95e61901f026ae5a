#include "native/cli/commands/emit_command.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>
#include <thread>

#include "core/base/text/text.h"
#include "core/base/web_page.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/execution/query_executor.h"
#include "core/planner/planner.h"
#include "native/base/clock.h"
#include "native/cli/commands/demo_orders.h"
#include "native/cli/commands/pace.h"
#include "native/cli/query_flags.h"
#include "native/sinks/emitter.h"

namespace millrace {
namespace {

// Listens once the first result has shown the columns, and serves the rows at a pace.
class EmittingPrinter final : public Printer {
 public:
  EmittingPrinter(Endpoint endpoint, std::vector<std::string> origins, const Format& format,
                  const EmitOptions& options)
      : endpoint_(std::move(endpoint)),
        origins_(std::move(origins)),
        format_(format),
        wait_for_(options.wait_for),
        pace_(options.rate) {}

  // After a fault in the source, the rows before it still go, without an end mark.
  ~EmittingPrinter() override {
    if (emitter_ != nullptr) emitter_->Close(/*whole=*/false);
  }

  absl::Status Print(const Result& result, size_t rows) override {
    if (result.schema.size() == 0) return absl::OkStatus();
    MR_RETURN_IF_ERROR(Open(result.schema));
    MR_RETURN_IF_ERROR(CheckSameColumns(schema_, result.schema, /*minds_types=*/true));
    for (size_t first = 0; first < rows; first += step()) {
      std::vector<uint32_t> chosen(std::min(step(), rows - first));
      std::iota(chosen.begin(), chosen.end(), first);
      AwaitTurn(chosen.size());
      MR_RETURN_IF_ERROR(
          Send(chosen.size() == rows ? result.frame : result.frame.Gather(chosen), chosen.size()));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    if (emitter_ == nullptr) return BadInput("the source is empty, so there is nothing to serve");
    const Fanout::Counts counts = std::exchange(emitter_, nullptr)->Close(/*whole=*/true);
    if (counts.dropped == 0) return absl::OkStatus();
    return ConnectFailed(counts.dropped,
                         " rows were dealt to receivers that left or stalled before taking them");
  }

  absl::Status Open(const Schema& schema) {
    if (emitter_ != nullptr) return absl::OkStatus();
    schema_ = schema;
    MR_ASSIGN_OR_RETURN(emitter_, Emitter::Listen(endpoint_, origins_, format_, schema));
    std::cout << Json::Object({{"listening", emitter_->endpoint().ToString()}}).Write() << '\n'
              << std::flush;
    emitter_->AwaitReceivers(wait_for_);
    return absl::OkStatus();
  }

  size_t step() const { return pace_.step(); }

  void AwaitTurn(size_t rows) {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    emitter_->AwaitReceivers(1);
    const double now = SteadyClockMs();
    std::this_thread::sleep_for(Milliseconds(pace_.Book(rows, now) - now));
  }

  absl::Status Send(const RecordBatch& rows, size_t count) { return emitter_->Write(rows, count); }

 private:
  Endpoint endpoint_;
  std::vector<std::string> origins_;
  const Format& format_;
  size_t wait_for_;
  Pace pace_;
  Schema schema_;
  std::unique_ptr<Emitter> emitter_;
};

// Orders are made only as they can be sent, so that their times are the present.
absl::Status EmitDemo(const QueryOptions& options, EmittingPrinter& printer) {
  DemoOrders orders;
  MR_ASSIGN_OR_RETURN(const QueryFlags flags, QueryFlags::FromOptions(options));
  MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanQuery(flags.query, {orders.schema()}, BuiltinCatalog()));
  QueryExecutor query(std::make_shared<QueryPlan>(std::move(plan)));
  const auto choose = [&](const RecordBatch& rows) -> absl::StatusOr<Result> {
    if (!options.where && options.select.empty()) return Result{orders.schema(), rows};
    rows.ForEachBatch([&](const Batch& batch) { query.Add(batch, Mask::All(batch.size)); });
    return query.TakeRows();
  };

  MR_ASSIGN_OR_RETURN(const Result none, choose(orders.Make(0, 0)));
  MR_RETURN_IF_ERROR(printer.Open(none.schema));
  for (uint64_t left = options.limit.value_or(UINT64_MAX); left > 0;) {
    printer.AwaitTurn(printer.step());
    const double now = WallClockMs();
    MR_ASSIGN_OR_RETURN(const Result result, choose(orders.Make(printer.step(), now)));
    const size_t count = std::min<uint64_t>(left, result.frame.rows());
    MR_RETURN_IF_ERROR(printer.Send(result.frame, count));
    left -= count;
  }
  return printer.Finish();
}

}  // namespace

ExitStatus RunEmitCommand(const QueryOptions& query, const EmitOptions& options) {
  const absl::StatusOr<Endpoint> endpoint = Endpoint::Parse(options.listen);
  if (!endpoint.ok() || (endpoint->scheme != "tcp" && endpoint->scheme != "ws"))
    return Fail(BadOption("--listen must be tcp://HOST:PORT or ws://HOST:PORT"));
  // The demo has no format of its own for --format to name.
  const bool demo = query.sources == std::vector<std::string>{"demo"};
  const std::string output =
      query.output.value_or(demo ? query.format.value_or("vectro") : "vectro");
  const Format* format = Format::Find(output);
  if (format == nullptr || !IsWritable(*format))
    return Fail(BadOption("the format must be one of ", QuotedList(Format::Names(IsWritable))));

  const absl::StatusOr<std::vector<std::string>> origins = ReadOrigins(options.origins);
  if (!origins.ok()) return Fail(origins.status());

  EmittingPrinter printer(*endpoint, *origins, *format, options);
  if (!demo) return ExitWith(RunQuery(query, printer));
  const absl::Status status = EmitDemo(query, printer);
  return status.ok() ? kDone : Fail(status);
}

}  // namespace millrace
