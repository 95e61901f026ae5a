#include "core/storage/key_index.h"

#include <utility>

#include "core/vector/row_key.h"

namespace millrace {
namespace {

constexpr size_t kLongestInSlot = 11;
constexpr uint32_t kLongKey = UINT32_MAX;

uint32_t TailOf(size_t size, uint64_t rest) { return static_cast<uint32_t>((size << 24) | rest); }

// For keys of more than eight bytes. WebAssembly's memcmp() goes a byte at a time.
bool AreSameKey(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const size_t last = a.size() - 8;
  uint64_t differences = LoadWord(a.data() + last) ^ LoadWord(b.data() + last);
  for (size_t i = 0; i < last; i += 8)
    differences |= LoadWord(a.data() + i) ^ LoadWord(b.data() + i);
  return differences == 0;
}

}  // namespace

KeyIndex::Slot KeyIndex::SlotOf(std::string_view key) {
  if (key.size() > kLongestInSlot) return {HashText(key), kLongKey};
  if (key.size() <= 8) return {ShortWord(key), TailOf(key.size(), 0)};
  return {LoadWord(key.data()), TailOf(key.size(), ShortWord(key.substr(8)))};
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline size_t KeyIndex::Probe(const Slot& sought,
                                                           std::string_view key) const {
  for (size_t place = Home(sought);; place = After(place)) {
    const Slot& slot = slots_[place];
    if (slot.head == sought.head && slot.tail == sought.tail &&
        (sought.tail != kLongKey || AreSameKey(keys_[slot.number], key)))
      return place;
    if (slot.number == kAbsent) return place;
  }
}

uint32_t KeyIndex::Find(std::string_view key) const {
  return slots_[Probe(SlotOf(key), key)].number;
}

void KeyIndex::FindNumeric(const Vector& keys, const Mask& rows, uint32_t* numbers) const {
  const uint32_t tail =
      keys.is_float() ? TailOf(8, 0) : TailOf(9, static_cast<uint8_t>(kEndOfValue));
  rows.ForEach([&](size_t row) {
    const uint64_t head = keys.is_float() ? std::bit_cast<uint64_t>(Canonical(keys.numbers[row]))
                                          : static_cast<uint64_t>(keys.integers[row]);
    numbers[row] = slots_[Probe({head, tail}, "")].number;
  });
}

uint32_t KeyIndex::FindOrAdd(std::string_view key) {
  const Slot sought = SlotOf(key);
  Slot& slot = slots_[Probe(sought, key)];
  if (slot.number != kAbsent) return slot.number;
  const uint32_t number = free_.Take();
  slot = {sought.head, sought.tail, number};
  keys_.resize(free_.bound());
  keys_[number] = key;
  key_bytes_ += key.size();
  if (2 * free_.size() > slots_.size()) Grow();
  return number;
}

void KeyIndex::Grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.number != kAbsent) slots_[Probe(slot, keys_[slot.number])] = slot;
  }
}

// Later slots of the run move back, so that none is cut off from its home.
void KeyIndex::Erase(uint32_t number) {
  const size_t mask = slots_.size() - 1;
  size_t hole = Probe(SlotOf(keys_[number]), keys_[number]);
  for (size_t place = After(hole); slots_[place].number != kAbsent; place = After(place)) {
    if (((place - Home(slots_[place])) & mask) >= ((place - hole) & mask))
      slots_[std::exchange(hole, place)] = slots_[place];
  }
  slots_[hole] = {};
  key_bytes_ -= keys_[number].size();
  std::string().swap(keys_[number]);
  free_.Give(number);
}

size_t KeyIndex::MemoryBytes() const {
  return (slots_.capacity() * sizeof(Slot)) + (keys_.capacity() * sizeof(std::string)) +
         key_bytes_ + free_.MemoryBytes();
}

}  // namespace millrace
