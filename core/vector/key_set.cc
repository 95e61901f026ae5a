#include "core/vector/key_set.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/base/prefetch.h"
#include "core/base/limits.h"

namespace millrace {
namespace {

template <bool kIsPadded>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline uint32_t HashOfKey(std::string_view key) {
  return static_cast<uint32_t>(Scatter(Scatter(DigestOf<kIsPadded>(key)) + key.size()) >> 32);
}

// While the table is in the cache, a collision's mispredicted branch is most of a search's cost.
size_t SlotsFor(size_t keys) {
  constexpr size_t kCachedKeys = 32 * kKiB;
  return std::bit_ceil(keys <= kCachedKeys ? (2 * keys) + 1 : keys + (keys / 3));
}

}  // namespace

template <bool kIsPadded>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline size_t KeySet::Probe(std::string_view key,
                                                         uint32_t hash) const {
  for (size_t place = hash >> shift_;; place = (place + 1) & (slots_.size() - 1)) {
    const Slot slot = slots_[place];
    if (slot.number == kAbsent) return place;
    if (slot.hash != hash) continue;
    const std::string_view held = (*this)[slot.number];
    if (held.size() == key.size() && IsSameText<kIsPadded>(key, held.data())) return place;
  }
}

void KeySet::MakeRoom(size_t keys) {
  if (SlotsFor(keys) <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(SlotsFor(keys)));
  shift_ = 32 - std::countr_zero(slots_.size());
  for (const Slot slot : old) {
    if (slot.number == kAbsent) continue;
    size_t place = slot.hash >> shift_;
    while (slots_[place].number != kAbsent) place = (place + 1) & (slots_.size() - 1);
    slots_[place] = slot;
  }
}

uint32_t KeySet::Find(std::string_view key) const {
  return slots_.empty() ? kAbsent : slots_[Probe<false>(key, HashOfKey<false>(key))].number;
}

uint32_t KeySet::FindOrAdd(std::string_view key) {
  MakeRoom(size() + 1);
  const uint32_t hash = HashOfKey<false>(key);
  Slot& slot = slots_[Probe<false>(key, hash)];
  if (slot.number == kAbsent) slot = {hash, keys_.Append(key) - 1};
  return slot.number;
}

template <typename KeyAt, typename Visit>
void KeySet::ForEachHash(size_t count, KeyAt key_at, Visit visit) {
  if (count > 0) MakeRoom(size() + 1);
  std::array<uint32_t, kStride> hashes{};
  for (size_t first = 0; first < count; first += kStride) {
    const size_t stride = std::min(kStride, count - first);
    for (size_t i = 0; i < stride; ++i) {
      hashes[i] = HashOfKey<true>(key_at(first + i));
      absl::PrefetchToLocalCache(&slots_[hashes[i] >> shift_]);
    }
    for (size_t i = 0; i < stride; ++i) visit(first + i, hashes[i]);
  }
}

void KeySet::FindOrAdd(std::span<const std::string_view> keys, Admit admit, uint32_t* numbers) {
  ForEachHash(
      keys.size(), [&](size_t i) { return keys[i]; },
      [&](size_t i, uint32_t hash) {
        Slot& slot = slots_[Probe<true>(keys[i], hash)];
        numbers[i] = slot.number;
        if (slot.number != kAbsent || !admit(keys[i])) return;
        slot = {hash, keys_.AppendPadded(keys[i]) - 1};
        numbers[i] = slot.number;
        MakeRoom(size());
      });
}

std::vector<uint32_t> KeySet::FindOrAddAll(const KeySet& other) {
  std::vector<uint32_t> numbers(other.size());
  MakeRoom(std::max(other.size(), 1U));
  std::array<std::string_view, kStride> keys;
  for (uint32_t first = 0; first < numbers.size(); first += kStride) {
    const size_t count = std::min(kStride, numbers.size() - first);
    for (uint32_t i = 0; i < count; ++i) keys[i] = other[first + i];
    FindOrAdd({keys.data(), count}, AdmitAll, &numbers[first]);
  }
  return numbers;
}

bool KeySet::Reindex() {
  DropIndex();
  bool all_differ = true;
  ForEachHash(
      size(), [&](size_t i) { return (*this)[i]; },
      [&](size_t i, uint32_t hash) {
        Slot& slot = slots_[Probe<true>((*this)[i], hash)];
        all_differ &= slot.number == kAbsent;
        slot = {hash, static_cast<uint32_t>(i)};
      });
  return all_differ;
}

}  // namespace millrace
