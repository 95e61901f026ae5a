#include "core/execution/operators/aggregate_hash_table.h"

#include <utility>

namespace millrace {

AggregateHashTable::AggregateHashTable(std::span<const StateKind> kinds, bool keyed) {
  for (const StateKind kind : kinds) states_.push_back(Accumulator::Create(kind, keyed));
}

void AggregateHashTable::FitStates() {
  for (const auto& states : states_) states->Resize(size());
}

void AggregateHashTable::Merge(const AggregateHashTable& other) {
  std::vector<uint32_t> targets(other.size());
  for (uint32_t group = 0; group < other.size(); ++group)
    targets[group] = FindOrAdd(other.key(group));
  FitStates();
  for (size_t i = 0; i < states_.size(); ++i) states_[i]->Merge(*other.states_[i], targets);
}

size_t AggregateHashTable::MemoryBytes() const {
  size_t bytes = keys_.MemoryBytes();
  for (const auto& states : states_) bytes += states->MemoryBytes();
  return bytes;
}

void AggregateHashTable::Save(WireWriter& out) const {
  keys_.Save(out);
  for (const auto& states : states_) states->Save(out);
}

void AggregateHashTable::Load(WireReader& in) {
  keys_ = StringDictionary::Load(in);
  for (const auto& states : states_) states->Load(in, size());
}

void AggregateHashTable::Restore(WireReader& in) {
  Load(in);
  const StringDictionary sealed = std::exchange(keys_, {});
  for (uint32_t code = 1; code < sealed.size(); ++code) keys_.Intern(sealed[code]);
  in.Require(keys_.size() == sealed.size());
}

}  // namespace millrace
