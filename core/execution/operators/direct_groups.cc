#include "core/execution/operators/direct_groups.h"

#include <string>

#include "core/vector/row_key.h"

namespace millrace {

std::unique_ptr<DirectGroups> DirectGroups::Create(std::span<const StateType* const> types) {
  auto direct = std::make_unique<DirectGroups>();
  for (const StateType* type : types) {
    const Accumulator& states = *direct->states_.emplace_back(type->create(/*keyed=*/true));
    if (!states.has_small_states()) return nullptr;
    if (type->tag == kRowCountState || type->tag == kSumAndRowCountState)
      direct->row_counts_ = &states;
  }
  return direct->row_counts_ != nullptr ? std::move(direct) : nullptr;
}

bool DirectGroups::Cover(const Vector& key, size_t bound) {
  if (bound > kMaxStates / states_.size()) return false;
  key_type_ = key.physical;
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
  row_counts_->Read({Finalizer::Kind::kRows}, rows);
  std::vector<uint32_t> targets(rows.size());  // An empty state adds nothing to group 0.
  uint32_t index = 0;
  double number = kMissing;
  int64_t integer = 0;
  uint8_t null = 1;
  const Vector key{key_type_, &number, &integer, nullptr, &null, &index, labels_};
  RowKeyEncoder encoder;
  for (; index < rows.size(); number = index, integer = index, null = 0, ++index) {
    if (rows.numbers[index] == 0) continue;
    targets[index] = groups.FindOrAdd(encoder.Encode({&key, 1}, 0));
  }
  if (groups.size() == 0) return;
  groups.FitStates();
  for (size_t i = 0; i < states_.size(); ++i) groups.states(i).Merge(*states_[i], targets);
}

}  // namespace millrace
