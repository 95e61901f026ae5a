#include "core/execution/operators/aggregate_hash_table.h"

#include <numeric>

namespace millrace {

AggregateHashTable::AggregateHashTable(std::span<const StateType* const> types, bool keyed)
    : types_(types) {
  for (const StateType* type : types) states_.push_back(type->create(keyed));
}

void AggregateHashTable::FitStates() {
  for (const auto& states : states_) states->Resize(size());
}

void AggregateHashTable::EnsureOneGroup() {
  if (size() > 0) return;
  FindOrAdd("");
  FitStates();
}

void AggregateHashTable::Merge(const AggregateHashTable& other) {
  Merge(other, keys_.FindOrAddAll(other.keys_));
}

void AggregateHashTable::Merge(const AggregateHashTable& other, std::span<const uint32_t> targets) {
  FitStates();
  for (size_t i = 0; i < states_.size(); ++i) states_[i]->Merge(*other.states_[i], targets);
}

void AggregateHashTable::Absorb(const AggregateHashTable& other, std::span<const uint32_t> targets,
                                std::span<const uint32_t> sources) {
  FitStates();
  for (size_t i = 0; i < states_.size(); ++i) {
    if (sources[i] != kNoSource && types_[i] == other.types_[sources[i]])
      states_[i]->Merge(*other.states_[sources[i]], targets);
  }
}

size_t AggregateHashTable::MemoryBytes() const {
  size_t bytes = keys_.MemoryBytes();
  for (const auto& states : states_) bytes += states->MemoryBytes();
  return bytes;
}

void AggregateHashTable::Save(WireWriter& out) const {
  std::vector<uint32_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  Save(all, out);
}

void AggregateHashTable::Save(std::span<const uint32_t> chosen, WireWriter& out) const {
  chosen.size() == size() ? keys_.Save(out) : keys_.Save(chosen, out);
  for (size_t i = 0; i < states_.size(); ++i) {
    out.PutText(types_[i]->tag);
    out.Put(types_[i]->version);
    out.PutSized([&] { states_[i]->Save(chosen, out); });
  }
}

void AggregateHashTable::Load(WireReader& in, StateLayout layout) {
  keys_ = KeySet::Load(in);
  for (size_t i = 0; i < states_.size(); ++i) {
    if (layout == StateLayout::kUntagged) {
      states_[i]->Load(in, size(), 1);
      continue;
    }
    in.Require(in.GetText() == types_[i]->tag);
    const auto version = in.Get<uint8_t>();
    in.Require(version >= 1 && version <= types_[i]->version);
    WireReader state(in.GetText());
    states_[i]->Load(state, size(), version);
    in.Require(state.ok() && state.done());
  }
}

void AggregateHashTable::Restore(WireReader& in, StateLayout layout) {
  Load(in, layout);
  in.Require(keys_.Reindex());
}

}  // namespace millrace
