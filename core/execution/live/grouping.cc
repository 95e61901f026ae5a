#include "core/execution/live/grouping.h"

#include <algorithm>
#include <utility>

#include "core/function/registry.h"

namespace millrace {
namespace {

LogicalAggregate WithKeys(const LogicalPlan& plan, BoundExpressions keys) {
  const LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
  return {std::move(keys), aggregate.states, aggregate.outputs};
}

}  // namespace

BoundExpressions KeysAfterTime(const LogicalPlan& plan) {
  const BoundExpressions& keys = plan.As<LogicalAggregate>()->keys;
  return {keys.begin() + 1, keys.end()};
}

Grouping::Grouping(const LogicalPlan& plan, BoundExpressions keys, LiveContext& context)
    : context_(context),
      plan_(WithKeys(plan, std::move(keys))),
      outputs_(context.plan.ColumnsOf(plan)),
      aggregator_(plan_, context.evaluation) {
  outputs_.erase(outputs_.begin(), outputs_.end() - std::ssize(plan_.outputs));
}

void Grouping::Fold(const Mask& rows, AggregateHashTable& groups) {
  if (std::exchange(last_table_, &groups) != &groups) aggregator_.ChangeTable();
  aggregator_.Fold(rows, groups, KeySet::AdmitAll);
}

void Grouping::Read(const AggregateHashTable& groups,
                    std::span<const std::shared_ptr<Column>> columns) const {
  context_.evaluation.fault.Update(aggregator_.Read(groups, kMissing, columns));
}

std::vector<Type> Grouping::KeyTypes() const {
  std::vector<Type> types(plan_.keys.size());
  std::ranges::transform(plan_.keys, types.begin(), &BoundExpression::type);
  return types;
}

// The outputs' names, and a u32 for each with its state. Then a u32 count of states, and each one's
// tag and a byte that says whether its argument is a constant null.
void Grouping::SaveLayout(WireWriter& out) const {
  SaveColumnNames(outputs_, out);
  for (const LogicalAggregate::Output& output : plan_.outputs) out.Put(output.state);
  out.PutSize(plan_.states.size());
  for (const LogicalAggregate::State& state : plan_.states) {
    out.PutText(state.tag);
    out.Put<uint8_t>(!state.arguments.empty() && state.arguments[0].is_null());
  }
}

// An aggregate of a field that had no value may have had a state of another type.
void Grouping::LoadLayout(WireReader& in) {
  const NamedColumns names = LoadColumnNames(in);
  const std::vector<uint32_t> state_of = in.GetArray<uint32_t>(names.size());
  std::vector<bool> was_of_null;
  saved_states_.clear();
  for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) {
    in.Require(saved_states_.emplace_back(FindStateType(in.GetText())) != nullptr);
    was_of_null.push_back(in.Get<bool>());
  }
  in.Require(
      std::ranges::all_of(state_of, [&](uint32_t each) { return each < was_of_null.size(); }));
  sources_.assign(plan_.states.size(), AggregateHashTable::kNoSource);
  for (size_t i = 0; i < outputs_.size() && in.ok(); ++i) {
    const uint32_t own = plan_.outputs[i].state;
    const LogicalAggregate::State& state = plan_.states[own];
    const std::optional<size_t> place = FindSavedColumn(outputs_, i, names);
    in.Require(place.has_value());
    if (!place) break;
    const uint32_t saved = state_of[*place];
    if (saved_states_[saved]->tag != state.tag) {
      in.Require(was_of_null[saved]);
      continue;
    }
    in.Require(sources_[own] == AggregateHashTable::kNoSource || sources_[own] == saved);
    sources_[own] = saved;
  }
}

// A u32 count of groups, their keys, and then what the table itself saves.
void Grouping::Save(const AggregateHashTable& groups, WireWriter& out) const {
  std::vector<std::string_view> keys(groups.size());
  for (uint32_t group = 0; group < groups.size(); ++group) keys[group] = groups.key(group);
  out.PutSize(keys.size());
  SaveKeys(KeyTypes(), keys, out);
  groups.Save(out);
}

void Grouping::Load(WireReader& in, AggregateHashTable& groups) const {
  const size_t count = in.GetSize();
  const std::vector<std::string> keys = LoadKeys(in, KeyTypes(), count);
  if (!in.ok()) return;
  AggregateHashTable saved(saved_states_, aggregator_.keyed());
  saved.Load(in);
  in.Require(saved.size() == keys.size());
  if (!in.ok()) return;
  std::vector<uint32_t> targets(keys.size());
  std::ranges::transform(keys, targets.begin(), [&](auto& key) { return groups.FindOrAdd(key); });
  groups.Absorb(saved, targets, sources_);
}

}  // namespace millrace
