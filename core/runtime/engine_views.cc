// Views, and streams from queries. They live on one worker, which also plans them, since it alone
// knows their streams' columns at each point of their order.

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/parser/sql/parser.h"
#include "core/planner/live/live_planner.h"
#include "core/runtime/engine.h"

namespace millrace::runtime {

absl::StatusOr<Engine::KeptView*> Engine::FindView(Id view) {
  MR_RETURN_IF_ERROR(failure_);
  const auto found = views_.find(view);
  if (found == views_.end()) return Closed("this view is closed");
  MR_RETURN_IF_ERROR(found->second.loss);
  return &found->second;
}

// It is planned here too, so that most mistakes show at once and name what there is.
absl::StatusOr<LivePlan> Engine::PlanLive(const ViewSpec& spec, Id output,
                                          std::vector<Id>& streams) const {
  MR_ASSIGN_OR_RETURN(const sql::Statement statement, sql::Parse(spec.sql.text));
  sql::Catalog catalog;
  std::map<std::string, Id> by_name;
  for (const auto& [id, stream] : streams_) {
    const std::string& name = stream->first_spec->name;
    if (name.empty() || stream->closing || id == output) continue;
    catalog.other_names.push_back(name);
    if (statement.Names(name)) by_name[name] = id;
  }
  for (const auto& [id, view] : views_) {
    const std::string& name = view.definition.spec.name;
    if (view.definition.output == 0 && !name.empty() && statement.Names(name) &&
        name != spec.name && !statement.Defines(name)) {
      return Unsupported(Quoted(name),
                         " is a view, which only a query that is run once can read; "
                         "repeat its query in WITH, or make a stream of it");
    }
  }
  for (const auto& [name, id] : by_name) {
    streams.push_back(id);
    catalog.tables.push_back({name, streams_.at(id)->table});
  }
  return sql::PlanLive(statement, spec.sql, catalog,
                       output != 0 ? sql::Purpose::kStream : sql::Purpose::kView, BuiltinCatalog());
}

absl::StatusOr<Id> Engine::AddView(ViewSpec spec, double now, ViewStart start) {
  MR_RETURN_IF_ERROR(CheckNameIsFree(spec.name));
  return BeginView({.spec = std::move(spec)}, now, std::move(start));
}

absl::StatusOr<Id> Engine::StartQuery(Id stream, double now, ViewStart start) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  return BeginView({.spec = *found->first_spec->query, .output = stream}, now, std::move(start));
}

absl::StatusOr<Id> Engine::BeginView(ViewDefinition definition, double now, ViewStart start) {
  MR_RETURN_IF_ERROR(failure_);
  MR_RETURN_IF_ERROR(PlanLive(definition.spec, definition.output, definition.streams).status());
  std::vector<Id> linked = definition.streams;
  if (definition.output != 0) linked.push_back(definition.output);
  Link(linked);
  const Id id = definition.id = Begin({.kind = Call::Kind::kAddView, .replies_due = 1});
  definition.is_saved = start.is_saved;
  ReviseStreamOf(views_[id] = {definition, now});
  OrderForView(definition, id, SetView{definition, std::move(start), now});
  return id;
}

void Engine::OrderForView(const ViewDefinition& view, Id call, LiveOperation operation) {
  if (view.streams.empty())
    return outbox_.Send(kViewWorker, 0, Execute{{}, {call, std::move(operation)}});
  CatchUp(view.streams.front());
  Order(view.streams.front(), {call, std::move(operation)});
}

absl::StatusOr<Id> Engine::SetParameters(Id view, const Json& parameters, double now) {
  MR_ASSIGN_OR_RETURN(KeptView* const found, FindView(view));
  if (!parameters.is_object()) return BadOption("the parameters must be an object");
  ViewSpec spec = found->definition.spec;
  if (!spec.sql.parameters.is_object()) spec.sql.parameters = Json::Object();
  for (size_t i = 0; i < parameters.keys().size(); ++i)
    spec.sql.parameters.Set(parameters.keys()[i], parameters.items()[i]);
  std::vector<Id> streams;
  MR_RETURN_IF_ERROR(PlanLive(spec, 0, streams).status());
  found->definition.spec = std::move(spec);
  const Id call = Begin({.replies_due = 1});
  OrderForView(found->definition, call, SetView{found->definition, {}, found->set_at = now});
  return call;
}

absl::StatusOr<Id> Engine::ReadView(Id view, ViewRead how) {
  MR_ASSIGN_OR_RETURN(const KeptView* found, FindView(view));
  const Id call = Begin({.replies_due = 1});
  calls_.at(call).view_read = {found->definition.spec.sql, how};
  OrderForView(found->definition, call, runtime::ReadView{view, std::move(how)});
  return call;
}

// With a `cause`, it stays known so that its readers can be told.
Id Engine::DropView(Id id, const absl::Status& cause) {
  KeptView& view = views_.at(id);
  const Id call = Begin({.replies_due = 1});
  if (view.loss.ok()) {
    OrderForView(view.definition, call, runtime::DropView{id, cause});
  } else {
    OrderForView({}, call, runtime::DropView{id});
  }
  if (cause.ok() || view.definition.output != 0) {
    views_.erase(id);
  } else {
    view.loss = Within(view.definition.Title(), cause);
    events_.push_back({Event::Kind::kChanged, id});
  }
  return call;
}

void Engine::DropViewsOf(Id stream) {
  std::vector<std::pair<Id, absl::Status>> doomed;
  for (const auto& [id, view] : views_) {
    if (view.definition.output == stream) doomed.emplace_back(id, absl::OkStatus());
    if (view.loss.ok() && std::ranges::count(view.definition.streams, stream) > 0) {
      doomed.emplace_back(id, Closed("its stream ", Quoted(streams_.at(stream)->first_spec->name),
                                     " has been closed"));
    }
  }
  for (const auto& [id, cause] : doomed) calls_.erase(DropView(id, cause));
}

absl::StatusOr<StreamSpecPtr> Engine::WithColumnsOfQuery(const StreamSpec& spec, Id stream) const {
  std::vector<Id> sources;
  MR_ASSIGN_OR_RETURN(const LivePlan plan, PlanLive(*spec.query, stream, sources));
  ColumnRevision revision;
  for (const Id source : sources) {
    const StreamSpec& own = *streams_.at(source)->open.spec;
    if (own.is_open()) revision.openness = Openness::kNamed;
    revision.surveys_first_rows |= own.revision.surveys_first_rows;
  }
  revision.surveys_first_rows |= plan.mode == LivePlan::Mode::kUndecided;
  MR_ASSIGN_OR_RETURN(StreamSpec revised,
                      spec.WithResult(plan.MakeResultSchema(), std::move(revision)));
  revised.partitioning = plan.partitioning;
  return std::make_shared<const StreamSpec>(std::move(revised));
}

// It comes before the source's own revision, and so before any row that has the new columns.
void Engine::ReviseStreamOf(const KeptView& view) {
  const Id output = view.definition.output;
  if (output == 0) return;
  const StreamSpecPtr earlier = streams_.at(output)->open.spec;
  const absl::StatusOr<StreamSpecPtr> spec = WithColumnsOfQuery(*earlier, output);
  // The source is in the middle of a revision, so this cannot wait for its turn there.
  if (!spec.ok()) {
    const Id id = view.definition.id;
    views_.erase(id);
    return OrderForView({}, 0, runtime::DropView{id, spec.status()});
  }
  if ((*spec)->revision.number == earlier->revision.number) return;
  Adopt(output, *spec);
  SendRevision(output, {});
}

void Engine::RestartViews() {
  for (const auto& [id, view] : views_) {
    if (!view.loss.ok()) continue;
    const ViewStart start{.has_rows = view.definition.output != 0, .has_lost_rows = true};
    OrderForView(view.definition, 0, SetView{view.definition, start, view.set_at});
  }
}

absl::StatusOr<Id> Engine::OrderLive(Id stream, LiveOperation operation) {
  MR_RETURN_IF_ERROR(FindStream(stream).status());
  CatchUp(stream);
  const Id call = Begin({.table = stream, .replies_due = 1});
  Order(stream, {call, std::move(operation)});
  return call;
}

absl::StatusOr<Id> Engine::Delete(Id stream, FilterSpec filter) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  MR_RETURN_IF_ERROR(found->first_spec->CheckCanDelete());
  return OrderLive(stream, runtime::Delete{std::move(filter)});
}

absl::StatusOr<Id> Engine::SetTail(Id stream, std::optional<ResultForm> form) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
  return OrderLive(stream, runtime::SetTail{found->tail = form});
}

absl::StatusOr<Id> Engine::Release(Id stream, double now) {
  return OrderLive(stream, runtime::Tick{now, /*ends=*/true});
}

bool Engine::HasViews(Id stream) const {
  return std::ranges::any_of(views_, [&](const auto& entry) {
    return std::ranges::count(entry.second.definition.streams, stream) > 0;
  });
}

bool Engine::IsTickDue(Id stream, double now) const {
  const absl::StatusOr<Stream*> found = FindStream(stream);
  return found.ok() &&
         now + (*found)->coordinator.position().arrival_clock.lead >= (*found)->next_tick;
}

absl::StatusOr<Id> Engine::Tick(Id stream, double now) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
  found->next_tick = kInfinity;
  return OrderLive(stream, runtime::Tick{now});
}

void Engine::TickAll(double now) {
  std::vector<Id> due;
  for (const auto& [id, stream] : streams_) {
    if (IsTickDue(id, now)) due.push_back(id);
  }
  for (const Id stream : due) calls_.erase(Tick(stream, now).value_or(0));
}

// ---- The order among streams that a view joins, or that are made from one another.

void Engine::Link(std::span<const Id> streams) {
  if (streams.size() < 2) return;
  const Id first = streams.front();
  TakeTurn(first);
  std::shared_ptr<Id>& group = streams_.at(first)->last_of_group;
  if (group == nullptr) group = std::make_shared<Id>(first);
  for (const Id id : streams) {
    const std::shared_ptr<Id> old = streams_.at(id)->last_of_group;
    if (old == group) continue;
    OrderWait(first, old != nullptr ? *old : id);
    for (const auto& [other, stream] : streams_) {
      if (other == id || (old != nullptr && stream->last_of_group == old))
        stream->last_of_group = group;
    }
  }
}

void Engine::TakeTurn(Id stream) {
  const auto found = streams_.find(stream);
  Id* const last = found != streams_.end() ? found->second->last_of_group.get() : nullptr;
  if (last == nullptr || *last == stream) return;
  OrderWait(stream, *last);
  *last = stream;
}

// A question of a stream from a query is bound only once its columns are known.
void Engine::OrderWait(Id stream, Id earlier) {
  if (!streams_.contains(earlier)) return;
  CatchUp(earlier);
  Stream& own = *streams_.at(stream);
  const Id call = own.open.spec->query && own.open.spec->is_open() ? ++last_id_ : 0;
  if (call != 0) own.waits[call] = own.next_number;
  Order(stream, own.next_number++, {call, Await{earlier, streams_.at(earlier)->next_number}});
}

}  // namespace millrace::runtime
