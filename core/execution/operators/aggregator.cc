#include "core/execution/operators/aggregator.h"

#include <utility>

#include "core/base/hash.h"
#include "core/function/registry.h"
#include "core/vector/row_key.h"

namespace millrace {

Aggregator::Aggregator(const LogicalAggregate& plan, EvaluationContext& context)
    : plan_(plan), keys_(CreateEvaluators(plan.keys, context)), feeds_(plan.states.size()) {
  for (size_t i = 0; i < feeds_.size(); ++i) {
    state_types_.push_back(FindStateType(plan.states[i].tag));
    feeds_[i].arguments = CreateEvaluators(plan.states[i].arguments, context);
    if (const auto& filter = plan.states[i].filter)
      feeds_[i].filter = Evaluator::Create(*filter, context);
  }
}

void Aggregator::SetBatch(const Batch& batch, const Mask& rows, double arrival_time) {
  if (keyed()) {
    std::vector<Vector> keys;
    keys.reserve(keys_.size());
    for (const EvaluatorPtr& key : keys_) keys.push_back(key->Evaluate(batch, rows));
    finder_.SetKeys(std::move(keys), batch.size);
  }
  if (!IsMissing(arrival_time)) arrival_times_.assign(batch.size, arrival_time);
  for (size_t i = 0; i < feeds_.size(); ++i) {
    auto& [filter, passed, arguments, label_hashes, input] = feeds_[i];
    passed = filter != nullptr ? filter->Select(batch, rows) : rows;
    input.batch = batch;
    if (!arguments.empty()) input.values = arguments[0]->Evaluate(batch, passed);
    if (arguments.size() > 1) {
      input.order = arguments[1]->Evaluate(batch, passed);
    } else if (!IsMissing(arrival_time)) {
      input.order.numbers = arrival_times_.data();
    }
    if (state_types_[i]->hashes_labels && input.values.is_string()) {
      const StringDictionary& labels = *input.values.labels;
      input.label_hashes = label_hashes.Computed(
          input.values.labels, [&](uint32_t code) { return HashText(labels[code]); });
    }
  }
}

size_t Aggregator::Fold(Mask rows, AggregateHashTable& groups, GroupFinder::Admit admit) {
  const size_t offered = rows.Count();
  const uint32_t* found = nullptr;
  if (keyed()) {
    found = finder_.Find(groups, rows, admit);
  } else {
    groups.EnsureOneGroup();
  }
  for (size_t i = 0; i < feeds_.size(); ++i)
    groups.states(i).Add(feeds_[i].input, rows & feeds_[i].passed, found);
  return offered - rows.Count();
}

bool Aggregator::Fold(const Mask& rows, DirectGroups& groups) {
  const uint32_t* indices = finder_.indices();
  if (indices == nullptr || !groups.Cover(finder_.keys().front(), finder_.index_bound()))
    return false;
  for (size_t i = 0; i < feeds_.size(); ++i) groups.states(i).Add(feeds_[i].input, rows, indices);
  return true;
}

void Aggregator::ReadOverDistinct(const LogicalAggregate::Output& output,
                                  const AggregateHashTable& groups, Column& out) const {
  const Accumulator& distinct = groups.states(output.state);
  const std::unique_ptr<Accumulator> states = FindStateType(output.over_distinct)->create(true);
  states->Resize(1);
  for (uint32_t group = 0; group < groups.size(); ++group) {
    Column values(plan_.states[output.state].arguments.front().type);
    distinct.ReadGroup({Finalizer::Kind::kEach}, group, values);
    const AggregateInput input{.values = values.From(0)};
    for (size_t row = 0; row < values.size(); ++row) states->AddRow(input, row, 0);
    states->ReadGroup(output.finalizer, 0, out);
    states->ClearGroup(0);
  }
}

absl::Status Aggregator::Read(const AggregateHashTable& groups, double seconds_covered,
                              std::span<const std::shared_ptr<Column>> columns) const {
  for (uint32_t group = 0; group < groups.size(); ++group) {
    if (!DecodeRowKey(groups.key(group), columns.first(keys_.size())))
      return BadInput("a partial result has a damaged key");
  }
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    const LogicalAggregate::Output& output = plan_.outputs[i];
    Column& column = *columns[keys_.size() + i];
    const size_t first = column.numbers.size();
    output.over_distinct.empty() ? groups.states(output.state).Read(output.finalizer, column)
                                 : ReadOverDistinct(output, groups, column);
    for (double& value : std::span(column.numbers).subspan(first))
      value = Canonical(output.per_second ? value / seconds_covered : value);
  }
  return absl::OkStatus();
}

}  // namespace millrace
