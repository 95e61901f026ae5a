#include "native/server/query/queries.h"

#include <algorithm>
#include <utility>

#include "core/parser/sql/parser.h"
#include "native/base/clock.h"

namespace millrace {
namespace {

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
  const runtime::SharingPtr sharing = co_await context.Gather(
      {PartQuery::Query{config.name, query}}, config.spec.partitioning.parts > 0);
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

}  // namespace millrace
