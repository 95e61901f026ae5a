// Carrying a window's totals over to a new plan.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/execution/window/window.h"
#include "core/vector/row_key.h"

namespace millrace {
namespace {

const LogicalWindow& WindowOf(const QueryPlan& plan) {
  return std::get<LogicalWindow>(plan.root.Find<LogicalWindow>()->op);
}

std::optional<BoundExpression> FilterOf(const QueryPlan& plan) {
  const LogicalPlan* filter = plan.root.Find<LogicalWindow>()->Find<LogicalFilter>();
  if (filter == nullptr) return std::nullopt;
  return std::get<LogicalFilter>(filter->op).condition;
}

// Whether they gather the same rows into the same groups. The scans' own columns may differ.
bool GroupAlike(const QueryPlan& a, const QueryPlan& b) {
  return WindowOf(a).time_column == WindowOf(b).time_column &&
         WindowOf(a).aggregate.keys == WindowOf(b).aggregate.keys && FilterOf(a) == FilterOf(b);
}

// For each state of `to`, the one of `from` that gathers the same.
std::vector<uint32_t> MatchStates(const LogicalAggregate& from, const LogicalAggregate& to) {
  std::vector<uint32_t> sources;
  for (const LogicalAggregate::State& state : to.states) {
    const auto found = std::ranges::find(from.states, state);
    sources.push_back(found == from.states.end() ? AggregateHashTable::kNoSource
                                                 : found - from.states.begin());
  }
  return sources;
}

void AbsorbGroups(const AggregateHashTable& from, std::span<const uint32_t> sources,
                  AggregateHashTable& to) {
  std::vector<uint32_t> targets(from.size());
  for (uint32_t group = 0; group < from.size(); ++group)
    targets[group] = to.FindOrAdd(from.key(group));
  to.Absorb(from, targets, sources);
}

RecordBatch ColumnsOfKeys(const LogicalAggregate& aggregate) {
  std::vector<Type> types;
  types.reserve(aggregate.keys.size());
  for (const BoundExpression& key : aggregate.keys) types.push_back(key.type);
  return RecordBatch(types);
}

// A part whose type has changed was missing, unless a default such as coalesce(x, 0) stood in.
std::string Retyped(std::string_view key, const LogicalAggregate& from,
                    const LogicalAggregate& to) {
  const RecordBatch old = ColumnsOfKeys(from);
  DecodeRowKey(key, old.columns);
  const RecordBatch fresh = ColumnsOfKeys(to);
  std::vector<Vector> parts;
  for (size_t i = 0; i < fresh.columns.size(); ++i) {
    fresh.columns[i]->Push(Constant::From(old.columns[i]->From(0).At(0)).As(to.keys[i].type));
    parts.push_back(fresh.columns[i]->From(0));
  }
  std::string retyped;
  EncodeRowKey(parts, 0, retyped);
  return retyped;
}

}  // namespace

bool Window::GathersLike(const QueryPlan& plan) const {
  return GroupAlike(plan, *whole_plan_) &&
         WindowOf(plan).aggregate.states == plan_.aggregate.states;
}

void Window::RebindFrom(const Window& earlier) {
  const LogicalAggregate& from = earlier.plan_.aggregate;
  const LogicalAggregate& to = plan_.aggregate;
  std::vector<uint32_t> sources(to.states.size());
  for (size_t i = 0; i < to.outputs.size(); ++i)
    sources[to.outputs[i].state] = from.outputs[i].state;

  for (const auto& slice : earlier.tree_.slices()) {
    const AggregateHashTable& old = slice.second;
    tree_.Modify(slice.first, [&](AggregateHashTable& groups) {
      std::vector<uint32_t> targets(old.size());
      for (uint32_t group = 0; group < old.size(); ++group)
        targets[group] = groups.FindOrAdd(Retyped(old.key(group), from, to));
      groups.Absorb(old, targets, sources);
    });
  }
  range_ = earlier.range_;
  settled_ = earlier.settled_;
  waiting_ = earlier.waiting_;
  reached_ = earlier.reached_;
  late_ = earlier.late_;
  history_ = earlier.history_;
  history_.state_gap_ends.clear();
  for (const uint32_t source : sources)
    history_.state_gap_ends.push_back(earlier.history_.GapEndOfState(source));
  CountGroupsAgain();
  earliest_time_ = earlier.earliest_time_;
  left_out_ = earlier.left_out_;
  revision_ = earlier.revision_ + 1;
  context_.fault = earlier.context_.fault;
}

bool Window::CanInherit(const QueryPlan& from, const QueryPlan& to) {
  const Slicing& old = WindowOf(from).slicing;
  const Slicing& fresh = WindowOf(to).slicing;
  return GroupAlike(from, to) && (fresh.running() || (!old.running() && fresh.IsMadeOf(old)));
}

void Window::Inherit(const Window& earlier, const Inheritance& inheritance) {
  const std::vector<uint32_t> sources = MatchStates(earlier.plan_.aggregate, plan_.aggregate);
  const auto slice_of = [&](int64_t old) {
    return slicing_.SliceOf(earlier.slicing_.StartOf(old));
  };

  const bool has_slid = !earlier.slicing_.running() && earlier.settled_.first != INT64_MIN;
  const double begin = has_slid ? earlier.slicing_.StartOf(earlier.settled_.first) : -kInfinity;
  const double gap_end = std::max(inheritance.earlier_gap_end, std::nextafter(begin, -kInfinity));
  const double rebuilt = inheritance.rebuilt_gap_end;
  // If the rows kept reach back further, they fill the slices that the earlier totals lack.
  int64_t first_inherited = INT64_MIN;
  if (rebuilt < gap_end &&
      (slicing_.running() || rebuilt < slicing_.StartOf(slicing_.SliceOf(gap_end))))
    first_inherited = slicing_.SliceOf(gap_end) + 1;

  std::vector<uint32_t> new_states(sources.size(), AggregateHashTable::kNoSource);
  History history{0, gap_end,
                  inheritance.earlier_gap_end != -kInfinity || earlier.earliest_time_ < begin};
  if (first_inherited != INT64_MIN) history = {0, rebuilt, rebuilt != -kInfinity};
  for (uint32_t i = 0; i < sources.size(); ++i) {
    const bool is_new = sources[i] == AggregateHashTable::kNoSource;
    if (is_new) new_states[i] = i;
    history.state_gap_ends.push_back(is_new ? rebuilt : earlier.history_.GapEndOfState(sources[i]));
  }
  history_ = std::move(history);

  for (auto& kept : tree_.TakeSlices()) {
    tree_.Modify(kept.first, [&](AggregateHashTable& groups) {
      if (kept.first >= first_inherited) return AbsorbGroups(kept.second, new_states, groups);
      groups = std::move(kept.second);
    });
  }
  for (const auto& old : earlier.tree_.slices()) {
    if (slice_of(old.first) < std::max(first_inherited, settled_.first)) continue;
    tree_.Modify(slice_of(old.first),
                 [&](AggregateHashTable& groups) { AbsorbGroups(old.second, sources, groups); });
  }
  waiting_.clear();
  reached_.clear();
  for (const auto* slices : {&earlier.reached_, &earlier.waiting_}) {
    for (const auto& [old, waiting] : *slices) {
      if (const int64_t slice = slice_of(old); slice > settled_.last)
        (slice <= range_.last ? reached_ : waiting_)[slice].rows += waiting.rows;
    }
  }
  folding_into_.reset();
  earliest_time_ = std::min(earliest_time_, earlier.earliest_time_);
  left_out_ = earlier.left_out_;
  CountGroupsAgain();
}

}  // namespace millrace
