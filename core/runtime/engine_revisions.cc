// How a stream's columns change as its input shows more of them.
//
// Surveys are learnt from in the order of their morsels, and an operation is bound only once all
// that came before it is decoded. So neither depends on which worker was the quicker.

#include <algorithm>
#include <utility>

#include "core/runtime/engine.h"

namespace millrace::runtime {
namespace {

bool ReadAlike(const ColumnRevision& earlier, const ColumnRevision& later) {
  return std::ranges::equal(
      earlier.columns, std::span(later.columns).first(earlier.columns.size()),
      [](const InferredColumn& a, const InferredColumn& b) { return a.ReadsLike(b); });
}

}  // namespace

absl::StatusOr<PlanPtr> Engine::PlanStandingQuery(const InferenceSettings& inference,
                                                  const StreamSpec& spec) {
  MR_ASSIGN_OR_RETURN(QueryPlan plan, inference.plan_standing_query(spec.table()));
  return std::make_shared<QueryPlan>(std::move(plan));
}

// A `call` of 0 is one that nobody waits for.
absl::StatusOr<Id> Engine::OrderBound(Id table, Id call, Binding bind) {
  TakeTurn(table);
  const auto found = streams_.find(table);
  if (Stream* stream = found != streams_.end() ? found->second.get() : nullptr;
      stream != nullptr && stream->learns_columns() && stream->open.spec->is_open() &&
      (!stream->waiting.empty() || stream->FirstOutstanding() != UINT64_MAX)) {
    stream->waiting[stream->next_number++] = Unbound{call, std::move(bind)};
    return call;
  }
  absl::StatusOr<Operation> operation = call == 0 || calls_.contains(call) ? bind() : failure_;
  if (!operation.ok()) {
    calls_.erase(call);
    windows_.erase(call);
    snapshots_.erase(call);
    return operation.status();
  }
  Order(table, *std::move(operation));
  return call;
}

void Engine::ServeWaiting(Id stream) {
  for (auto found = streams_.find(stream); found != streams_.end(); found = streams_.find(stream)) {
    auto& waiting = found->second->waiting;
    if (waiting.empty() || waiting.begin()->first > found->second->FirstOutstanding()) return;
    // It stays listed meanwhile, so that any revision which it makes goes before it.
    const auto& [number, what] = *waiting.begin();
    if (const auto* surveyed = std::get_if<Surveyed>(&what)) {
      Learn(stream, *surveyed);
      waiting.erase(waiting.begin());
      continue;
    }
    const auto& [unbound_call, bind] = std::get<Unbound>(what);
    const Id call = unbound_call;
    const bool is_wanted = call == 0 || calls_.contains(call);
    absl::StatusOr<Operation> operation = is_wanted ? bind() : Closed("");
    // Its turn must be taken, whatever has become of it.
    Order(stream, number, operation.value_or(Operation{++last_id_, Count()}));
    waiting.erase(waiting.begin());
    if (operation.ok() || !is_wanted) continue;
    calls_.at(call).status = operation.status();
    End(call);
  }
}

void Engine::Learn(Id stream, const Surveyed& surveyed) {
  Stream& found = *streams_.at(stream);
  const auto& [worker, novelty] = surveyed;
  found.inference.inferrer->Learn(novelty.survey);
  runtime::Revise revise;
  found.answers[{worker, novelty.number.has_value()}] = {worker, novelty.ticket,
                                                         AdoptRevision(stream, revise)};
  SendRevision(stream, std::move(revise));
}

// Leaves `revise` empty if the inferrer has nothing new.
absl::Status Engine::AdoptRevision(Id stream, runtime::Revise& revise) {
  Stream& found = *streams_.at(stream);
  const StreamSpec& earlier = *found.open.spec;
  const ColumnRevision& latest = found.inference.inferrer->revision();
  if (latest.number == earlier.revision.number) return absl::OkStatus();
  MR_ASSIGN_OR_RETURN(StreamSpec spec, earlier.Revised(latest));
  if (PlanPtr& standing = found.open.settings.standing_query; standing != nullptr) {
    MR_ASSIGN_OR_RETURN(const PlanPtr plan, PlanStandingQuery(found.inference, spec));
    if (plan->names != standing->names || !ReadAlike(earlier.revision, latest))
      revise.standing_query = standing = plan;
  }
  revise.spec = std::make_shared<StreamSpec>(std::move(spec));
  Adopt(stream, revise.spec);
  return absl::OkStatus();
}

// A window that no longer fits goes on as it was, and each of its readings fails with the reason.
void Engine::Adopt(Id stream, StreamSpecPtr spec) {
  Stream& found = *streams_.at(stream);
  found.table = spec->table();
  found.dispatcher.SetColumns(spec->schema().size());
  found.open.spec = std::move(spec);
  for (auto& [id, window] : windows_) {
    if (window.stream != stream || window.entry.plan == nullptr) continue;
    if (absl::StatusOr<QueryPlan> plan = PlanReading(id, {}); plan.ok())
      window.entry.plan = std::make_shared<QueryPlan>(*std::move(plan));
  }
  for (auto next = views_.begin(); next != views_.end();) {
    const KeptView& view = next++->second;
    if (std::ranges::count(view.definition.streams, stream) > 0) ReviseStreamOf(view);
  }
}

// It goes in after every operation that has been bound, and before any that has not.
void Engine::SendRevision(Id stream, runtime::Revise revise) {
  const Stream& found = *streams_.at(stream);
  revise.spec = found.open.spec;
  revise.windows = WindowsOf(stream);
  for (const auto& [asker, answer] : found.answers) revise.answers.push_back(answer);
  uint64_t number = found.next_number;
  if (found.learns_columns()) {
    number = std::min(number, found.FirstOutstanding());
    if (!found.waiting.empty()) number = std::min(number, found.waiting.begin()->first);
  }
  Order(stream, number, {0, std::move(revise)});
}

absl::StatusOr<Id> Engine::Revise(Id stream, StreamSpecPtr spec) {
  MR_RETURN_IF_ERROR(FindStream(stream).status());
  Adopt(stream, std::move(spec));
  SendRevision(stream, {});
  return TakeCensus(stream);
}

}  // namespace millrace::runtime
