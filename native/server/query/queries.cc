#include "native/server/query/queries.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "core/execution/operators/derive.h"
#include "core/execution/operators/scan.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/storage/packed_rows.h"

namespace millrace {
namespace {

void CheckAnswerSize(size_t bytes) {
  if (bytes > kMaxAnswerBytes)
    throw Failure(LimitExceeded("the result passes the limit of 64 MiB; add a filter or a limit"));
}

std::unique_ptr<Query> MakeQuery(const ServedStream& stream, const HeldRows& rows,
                                 const Json& query) {
  return Must(Query::Create(query, rows.schema, stream.config().spec.time_column));
}

Task<> ScanRows(ServedStream& stream, const HeldRows& rows, const Json& query, std::stop_token stop,
                std::string& partial) {
  Scan scan(rows.snapshot, MakeQuery(stream, rows, query));
  while (!Must(scan.Step())) {
    co_await Yield();
    if (stop.stop_requested()) throw Failure(WithCode("CANCELLED", "the query was cancelled"));
  }
  partial = Must(scan.query().TakePartial());
}

}  // namespace

Task<std::shared_ptr<const HeldRows>> HoldRows(ServedStream& stream,
                                               std::shared_ptr<const HeldRows> from, Json derive) {
  co_return co_await stream.Call([&](const StreamState& state) {
    auto rows = std::make_shared<HeldRows>(
        from != nullptr ? *from : HeldRows{stream.schema(), state.store().table().TakeSnapshot()});
    if (!derive.is_null()) Must(Derive(derive, rows->schema, rows->snapshot));
    return rows;
  });
}

Task<Result> RunQuery(ServerContext& context, ServedStream& stream,
                      std::shared_ptr<const HeldRows> rows, Json query, std::stop_token stop) {
  std::string partial;
  co_await stream.loop().Run(ScanRows(stream, *rows, query, std::move(stop), partial));
  co_return co_await context.NextInputLoop().Call([&] {
    const std::string_view view = partial;
    return Must(MakeQuery(stream, *rows, query)->Finish({&view, 1}));
  });
}

Task<WindowReading> ReadWindow(ServedStream& stream, std::string window, Json options) {
  co_return co_await stream.Call([&](const StreamState& state) {
    Window& found = *state.FindWindow(window).window;
    const ReadSpec read = Must(ReadSpec::Parse(options, found.spec()));
    const double now = WallClockMs();
    WindowReading reading{Must(found.Read(read, now))};
    const Bounds times = found.spec().TimesOf(found.SpanAt(now, read.complete));
    reading.statistics = found.left_out().ToJson();
    reading.statistics.Add("start", times.empty() ? kMissing : times.min);
    reading.statistics.Add("end", times.empty() ? kMissing : times.max);
    reading.statistics.Add("groups", reading.result.groups);
    return reading;
  });
}

std::string AsJsonArray(const Result& result) {
  CheckAnswerSize(result.frame.MemoryBytes());
  std::string array =
      absl::StrCat("[", absl::StrJoin(JsonRows(result.schema, result.frame), ","), "]");
  CheckAnswerSize(array.size());
  return array;
}

std::string AsPackedRows(const Result& result) {
  std::string packed = PackRows(result.frame);
  CheckAnswerSize(packed.size());
  return packed;
}

}  // namespace millrace
