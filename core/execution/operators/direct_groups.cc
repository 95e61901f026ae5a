#include "core/execution/operators/direct_groups.h"

#include <string>

#include "core/vector/row_key.h"

namespace millrace {

std::unique_ptr<DirectGroups> DirectGroups::Create(std::span<const StateKind> kinds) {
  using enum StateKind;
  auto direct = std::make_unique<DirectGroups>();
  for (const StateKind kind : kinds) {
    const Accumulator& states =
        *direct->states_.emplace_back(Accumulator::Create(kind, /*keyed=*/true));
    if (!states.has_small_states()) return nullptr;
    if (kind == kRowCount || kind == kSumAndRowCount) direct->row_counts_ = &states;
  }
  return direct->row_counts_ != nullptr ? std::move(direct) : nullptr;
}

bool DirectGroups::Cover(const Vector& key, size_t bound) {
  if (bound > kMaxStates / states_.size()) return false;
  if (key.is_string() && !CopyNewLabels(key.labels)) return false;
  for (const auto& states : states_) states->Resize(bound);
  return true;
}

// Fails for a large dictionary, another than the first, or one that has two codes for one text.
bool DirectGroups::CopyNewLabels(const std::shared_ptr<const StringDictionary>& source) {
  if (source->MemoryBytes() > kMaxLabelBytes) return false;
  if (source_.Changed(source) && labels_ != nullptr) return false;
  if (labels_ == nullptr) labels_ = std::make_shared<StringDictionary>();
  for (uint32_t code = labels_->size(); code < source->size(); ++code) {
    if (labels_->Intern((*source)[code]) != code) return false;
  }
  return true;
}

void DirectGroups::MoveInto(AggregateHashTable& groups) const {
  Column rows(Type::kNumber);
  row_counts_->Read({.figure = Reading::Figure::kRows}, rows);
  std::vector<uint32_t> targets(rows.size());  // An empty state adds nothing to group 0.
  uint32_t index = 0;
  double number = kMissing;
  const Vector key{.physical = labels_ != nullptr ? PhysicalType::kString : PhysicalType::kFloat64,
                   .numbers = &number,
                   .codes = &index,
                   .labels = labels_};
  std::string encoded;
  for (; index < rows.size(); number = index++) {
    if (rows.numbers[index] == 0) continue;
    EncodeRowKey({&key, 1}, 0, encoded);
    targets[index] = groups.FindOrAdd(encoded);
  }
  if (groups.size() == 0) return;
  groups.FitStates();
  for (size_t i = 0; i < states_.size(); ++i) groups.states(i).Merge(*states_[i], targets);
}

}  // namespace millrace
