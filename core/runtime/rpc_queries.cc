// The calls that ask: snapshots, queries and windows.
//
// A result is a reply of {columns}, with the rows in the output as RecordBatch::Save()
// writes them or, with {arrow}, as an Arrow stream. Partial results come back as one
// payload, with their {sizes}.

#include <utility>

#include "core/execution/operators/derive.h"
#include "core/formats/arrow/arrow_stream.h"
#include "core/runtime/rpc.h"
#include "core/vector/batch_bytes.h"

namespace millrace {

absl::StatusOr<Rpc::Rows> Rpc::FindRows(const Json& id) {
  if (const auto snapshot = Find(snapshots_, id); snapshot.ok()) return **snapshot;
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, id));
  const Shard& shard = *(*stream)->shard;
  return Rows{{*stream, &shard.spec().schema()},
              shard.spec().time_column,
              shard.store().table().TakeSnapshot()};
}

absl::StatusOr<std::vector<std::string_view>> Rpc::Partials(const Json& request) const {
  std::vector<std::string_view> partials;
  std::string_view rest = payload_.view();
  for (const Json& size : request["sizes"].items()) {
    if (size.count() > rest.size()) return BadInput("a partial result is cut short");
    partials.push_back(rest.substr(0, size.count()));
    rest.remove_prefix(size.count());
  }
  return partials;
}

Rpc::Reply Rpc::Deliver(const Json& request, const absl::StatusOr<Result>& result) {
  MR_RETURN_IF_ERROR(result.status());
  if (request["arrow"].is_true()) {
    MR_ASSIGN_OR_RETURN(output_, ToArrowStream(result->schema, result->frame));
  } else {
    output_ = BatchToBytes(result->frame);
  }
  return Json::Object({{"columns", result->schema.ToJson()}});
}

// {id, table, derive} gives the columns. `table` is a stream or a snapshot.
Rpc::Reply Rpc::TakeSnapshot(const Json& request) {
  MR_ASSIGN_OR_RETURN(Rows rows, FindRows(request["table"]));
  auto schema = std::make_shared<Schema>(*rows.schema);
  if (!request["derive"].is_null())
    MR_RETURN_IF_ERROR(Derive(request["derive"], *schema, rows.snapshot));
  rows.schema = schema;
  snapshots_[request["id"].count()] = std::move(rows);
  return schema->ToJson();
}

// {table, query} fails as "query.start" would. For a table elsewhere, it takes its {columns}.
Rpc::Reply Rpc::CheckQuery(const Json& request) {
  if (request["columns"].is_array()) {
    MR_ASSIGN_OR_RETURN(const Schema schema, Schema::FromJson(request["columns"]));
    MR_RETURN_IF_ERROR(Query::Create(request["query"], schema, std::nullopt).status());
    return Json();
  }
  MR_ASSIGN_OR_RETURN(const Rows rows, FindRows(request["table"]));
  MR_RETURN_IF_ERROR(Query::Create(request["query"], *rows.schema, rows.time_column).status());
  return Json();
}

// {id, table, query}
Rpc::Reply Rpc::StartQuery(const Json& request) {
  MR_ASSIGN_OR_RETURN(Rows rows, FindRows(request["table"]));
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Query> query,
                      Query::Create(request["query"], *rows.schema, rows.time_column));
  queries_.emplace(request["id"].count(),
                   RunningQuery{rows.schema, Scan(std::move(rows.snapshot), std::move(query))});
  return Json();
}

// {id} gives {done, blocksRead}, and when done outputs the partial result.
Rpc::Reply Rpc::StepQuery(const Json& request) {
  MR_ASSIGN_OR_RETURN(RunningQuery* const running, Find(queries_, request["id"]));
  MR_ASSIGN_OR_RETURN(const bool done, running->scan.Step());
  if (done) {
    MR_ASSIGN_OR_RETURN(output_, running->scan.query().TakePartial());
  }
  return Json::Object({{"done", done}, {"blocksRead", running->scan.blocks_read()}});
}

// {table, query, sizes} gives the result.
Rpc::Reply Rpc::FinishQuery(const Json& request) {
  MR_ASSIGN_OR_RETURN(const Rows rows, FindRows(request["table"]));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<Query> query,
                      Query::Create(request["query"], *rows.schema, rows.time_column));
  MR_ASSIGN_OR_RETURN(const std::vector<std::string_view> partials, Partials(request));
  return Deliver(request, query->Finish(partials));
}

// {stream, window, options, now}
Rpc::Reply Rpc::CreateWindow(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["stream"]));
  MR_RETURN_IF_ERROR((*stream)->shard->store().AddWindow(
      request["window"].count(), request["options"], request["now"].number()));
  return Json();
}

// This and the rest take {stream, window}.
Rpc::Reply Rpc::DropWindow(const Json& request) {
  if (const auto stream = Find(streams_, request["stream"]); stream.ok())
    (**stream)->shard->store().DropWindow(request["window"].count());
  return Json();
}

absl::StatusOr<Window*> Rpc::FindWindow(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* stream, Find(streams_, request["stream"]));
  Window* window = (*stream)->shard->store().FindWindow(request["window"].count());
  if (window == nullptr) return Closed("this window is closed");
  return window;
}

// Gives the extent. "window.read" or "window.release" must follow.
Rpc::Reply Rpc::HoldWindow(const Json& request) {
  MR_ASSIGN_OR_RETURN(Window* const window, FindWindow(request));
  return window->Hold().ToJson();
}

Rpc::Reply Rpc::ReleaseWindow(const Json& request) {
  if (const absl::StatusOr<Window*> window = FindWindow(request); window.ok()) (*window)->Release();
  return Json();
}

// From {read: options, extents, now}.
absl::StatusOr<Rpc::Reading> Rpc::PlanReading(const Json& request) {
  Reading reading;
  MR_ASSIGN_OR_RETURN(reading.window, FindWindow(request));
  const WindowSpec& window = reading.window->spec();
  MR_ASSIGN_OR_RETURN(reading.spec, ReadSpec::Parse(request["read"], window));
  Extent extent;
  for (const Json& each : request["extents"].items()) extent.Include(Extent::FromJson(each));
  reading.span = window.SpanOf(extent, request["now"].number(), reading.spec.complete);
  return reading;
}

// {read, extents, now} outputs the partial result, and gives {late, noTime, overflow}.
Rpc::Reply Rpc::ReadWindow(const Json& request) {
  MR_ASSIGN_OR_RETURN(const Reading reading, PlanReading(request));
  MR_ASSIGN_OR_RETURN(output_, reading.window->Partial(reading.spec, reading.span));
  reading.window->Release();
  return reading.window->left_out().ToJson();
}

// {read, extents, now, sizes} gives the result, and also {start, end, followsClock}.
Rpc::Reply Rpc::FinishWindow(const Json& request) {
  MR_ASSIGN_OR_RETURN(const Reading reading, PlanReading(request));
  MR_ASSIGN_OR_RETURN(const std::vector<std::string_view> partials, Partials(request));
  MR_ASSIGN_OR_RETURN(Json reply,
                      Deliver(request, reading.window->Finish(reading.spec, reading.span,
                                                              request["now"].number(), partials)));
  const Bounds times = reading.window->spec().TimesOf(reading.span);
  reply.Add("start", times.empty() ? kMissing : times.min);
  reply.Add("end", times.empty() ? kMissing : times.max);
  reply.Add("followsClock", reading.spec.follows_clock);
  return reply;
}

}  // namespace millrace
