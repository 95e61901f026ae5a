#include "native/server/query/queries.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/storage/packed_rows.h"

namespace millrace {
namespace {

void CheckAnswerSize(size_t bytes) {
  if (bytes > kMaxAnswerBytes)
    throw Failure(LimitExceeded("the result passes the limit of 64 MiB; add a filter or a limit"));
}

}  // namespace

HeldRows::HeldRows(ThreadedEngine& engine, runtime::Id id)
    : id(id),
      schema(
          engine.With([&](const runtime::Engine& core) { return (*core.FindTable(id))->schema; })),
      engine_(engine) {}

HeldRows::~HeldRows() {
  engine_.Start([&](runtime::Engine& core) { return core.Close(id); }, [](const auto&) {})
      .IgnoreError();
}

Task<std::shared_ptr<const HeldRows>> HoldRows(ServedStream& stream,
                                               std::shared_ptr<const HeldRows> from, Json derive) {
  const SnapshotSpec spec = Must(SnapshotSpec::Parse(derive));
  const runtime::Id table = from != nullptr ? from->id : stream.id();
  runtime::Id id = 0;
  co_await Ask(stream.engine(), [&](runtime::Engine& engine) {
    absl::StatusOr<runtime::Id> call = engine.TakeSnapshot(table, spec);
    id = call.value_or(0);
    return call;
  });
  co_return std::make_shared<HeldRows>(stream.engine(), id);
}

Task<Result> RunQuery(ServedStream& stream, std::shared_ptr<const HeldRows> from, Json query,
                      std::stop_token stop) {
  const QuerySpec spec = Must(QuerySpec::Parse(query));
  const runtime::Id table = from != nullptr ? from->id : stream.id();
  const auto call = [&](runtime::Engine& engine) { return engine.Query(table, spec); };
  co_return (co_await Ask(stream.engine(), call, std::move(stop))).result;
}

Task<Result> ReadWindow(ServedStream& stream, std::string window, Json options) {
  co_return co_await stream.loop().Run(
      stream.state().Read(std::move(window), Must(ReadSpec::Parse(options))));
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
