#include "native/server/query/queries.h"

#include <algorithm>
#include <utility>

#include "core/formats/common/output/text_encoder.h"
#include "core/parser/sql/parser.h"
#include "core/storage/packed_rows.h"
#include "native/base/clock.h"

namespace millrace {
namespace {

void CheckAnswerSize(size_t bytes) {
  if (bytes > kMaxAnswerBytes)
    throw Failure(LimitExceeded("the result passes the limit of 64 MiB; add a filter or a limit"));
}

// If it names no stream that has parts, one empty share says that the engine is to merge.
Task<runtime::SharingPtr> GatherForSql(ServerContext& context, const Catalog& catalog,
                                       const SqlSpec& spec, double now) {
  const sql::Statement statement = Must(sql::Parse(spec.text));
  const auto is_spread = [&](const StreamConfig& stream) {
    return stream.spec.partitioning.parts > 0 && statement.Names(stream.name);
  };
  const runtime::SharingPtr of_streams = co_await context.Gather(
      {spec, now}, std::ranges::any_of(context.config().streams, is_spread));
  auto all = std::make_shared<runtime::Sharing>(
      of_streams != nullptr ? of_streams->shares : std::vector<runtime::Share>(1));
  for (const ViewConfig& view : context.config().views) {
    const std::string& name = view.spec.name;
    if (statement.Names(name)) all->of_views[name] = co_await catalog.View(name)->Gather({}, now);
  }
  co_return all;
}

}  // namespace

HeldRows::HeldRows(ThreadedEngine& engine, runtime::Id id)
    : id(id),
      schema(engine.With([&](const runtime::Engine& core) {
        const absl::StatusOr<const TableInfo*> table = core.FindTable(id);
        return table.ok() ? (*table)->schema : Schema();  // It may have been shed already.
      })),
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

Task<Result> RunQuery(ServerContext& context, ServedStream& stream,
                      std::shared_ptr<const HeldRows> from, Json query, std::stop_token stop) {
  const QuerySpec spec = Must(QuerySpec::Parse(query));
  const StreamConfig& config = stream.config();
  const runtime::SharingPtr sharing = co_await context.Gather({Question::Query{config.name, query}},
                                                              config.spec.partitioning.parts > 0);
  const runtime::Id table = from != nullptr ? from->id : stream.id();
  const auto call = [&](runtime::Engine& engine) {
    return engine.Query(table, spec, runtime::ResultForm::kRows, sharing);
  };
  co_return (co_await Ask(stream.engine(), call, std::move(stop))).result;
}

Task<Result> RunSql(ServerContext& context, const Catalog& catalog, std::string text, Json options,
                    std::stop_token stop) {
  const SqlSpec spec = Must(SqlSpec::Parse(std::move(text), options));
  const double now = WallClockMs();
  runtime::SharingPtr sharing;
  if (context.peers() != nullptr) sharing = co_await GatherForSql(context, catalog, spec, now);
  const auto call = [&](runtime::Engine& engine) {
    return engine.Sql(spec, now, runtime::ResultForm::kRows, sharing);
  };
  co_return (co_await Ask(context.engine(), call, std::move(stop))).result;
}

Task<Turns::Turn> TurnToRead(ServerContext& context, const ServedStream& stream,
                             const std::string& window) {
  return context.readings().Take(absl::StrCat(stream.id(), " ", window));
}

Loop& LoopToWrite(ServerContext& context, const Result& result) {
  const bool is_small = result.frame.MemoryBytes() < 64 * kKiB;
  return is_small ? context.NextInputLoop() : context.answer_loop();
}

void AppendJsonArray(const Result& result, std::string& text) {
  const JsonRowWriter writer(result.schema, /*marks_floats=*/true);
  text += '[';
  for (size_t row = 0; row < result.frame.rows(); ++row) {
    if (row > 0) text += ',';
    writer.Append(result.frame, row, SIZE_MAX, text);
    CheckAnswerSize(text.size());
  }
  text += ']';
}

std::vector<std::string> AsJsonRows(const Result& result) {
  const JsonRowWriter writer(result.schema, /*marks_floats=*/true);
  std::vector<std::string> rows;
  for (size_t bytes = 0; rows.size() < result.frame.rows();) {
    const size_t row = rows.size();
    writer.Append(result.frame, row, SIZE_MAX, rows.emplace_back());
    CheckAnswerSize(bytes += rows.back().size());
  }
  return rows;
}

std::string AsPackedRows(const Result& result) {
  std::string packed = PackRows(result.frame);
  CheckAnswerSize(packed.size());
  return packed;
}

std::shared_ptr<void> CountUnsent(ServerContext& context, size_t bytes) {
  if (bytes <= kMaxPushBytes) return nullptr;
  std::atomic<uint64_t>& unsent = context.unsent_bytes();
  const uint64_t of_others = unsent.fetch_add(bytes);
  std::shared_ptr<void> counted(nullptr, [&unsent, bytes](void* /*nothing*/) { unsent -= bytes; });
  if (of_others > 2 * kMaxAnswerBytes)
    throw Failure(LimitExceeded("too many large results are on their way; try again"));
  return counted;
}

Push AsCountedPush(ServerContext& context, std::string answer) {
  std::shared_ptr<void> counted = CountUnsent(context, answer.size());
  const auto both = std::make_shared<std::pair<std::string, std::shared_ptr<void>>>(
      std::move(answer), std::move(counted));
  return {both, &both->first};
}

}  // namespace millrace
