// Carrying a window's totals over to a new plan.

#include <utility>

#include "core/execution/window/window.h"
#include "core/vector/row_key.h"

namespace millrace {
namespace {

// All that decides what is gathered. The scan's own columns do not.
std::string BytesOfGathering(const QueryPlan& plan) {
  WireWriter out;
  for (const LogicalPlan* step = plan.root.Find<LogicalWindow>(); !step->inputs.empty();
       step = &step->inputs.front())
    Archive(step->op, out);
  return std::move(out).Take();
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
  return BytesOfGathering(plan) == BytesOfGathering(*whole_plan_);
}

void Window::Succeed(const Window& earlier) {
  const LogicalAggregate& from = earlier.plan_.aggregate;
  const LogicalAggregate& to = plan_.aggregate;
  std::vector<uint32_t> sources(to.states.size());
  for (size_t i = 0; i < to.outputs.size(); ++i)
    sources[to.outputs[i].state] = from.outputs[i].state;

  for (const auto& [slice, old] : earlier.tree_.slices()) {
    tree_.Modify(slice, [&](AggregateHashTable& groups) {
      std::vector<uint32_t> targets;
      for (uint32_t group = 0; group < old.size(); ++group) {
        const std::string key = Retyped(old.key(group), from, to);
        limiter_.Admit(key, slice);
        targets.push_back(groups.FindOrAdd(key));
      }
      groups.Absorb(old, targets, sources);
    });
  }
  range_ = earlier.range_;
  waiting_ = earlier.waiting_;
  earliest_time_ = earlier.earliest_time_;
  left_out_ = earlier.left_out_;
  revision_ = earlier.revision_ + 1;
  context_.fault = earlier.context_.fault;
}

}  // namespace millrace
