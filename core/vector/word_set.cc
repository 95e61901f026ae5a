#include "core/vector/word_set.h"

#include <algorithm>
#include <bit>

namespace millrace {

// Nothing branches on whether a slot is free. Any zero is last.
std::vector<uint64_t> WordSet::List() const {
  std::vector<uint64_t> words(stored_ + 1);
  uint64_t* next = words.data();
  for (const uint64_t word : slots_) {
    *next = word;
    next += word != 0;
  }
  words.resize(size());
  return words;
}

void WordSet::MakeRoom(size_t words) {
  if (words <= room_) return;
  const size_t slots = std::bit_ceil(std::max<size_t>(4, words + ((words + 2) / 3)));
  const std::vector<uint64_t> held = List();
  slots_ = std::vector<uint64_t>();
  slots_.resize(slots);
  shift_ = 64 - std::countr_zero(slots);
  room_ = slots - (slots / 4);
  for (const uint64_t word : held) slots_[Probe(word)] = word;
}

// Many words may be in both. So it goes over the other's table in strides, which spreads them over
// this one, and leaves it to grow only as far as it must.
void WordSet::Merge(const WordSet& other) {
  constexpr size_t kPasses = 8;
  constexpr size_t kRun = 8;  // A cache line.
  MakeRoom(other.size());
  has_zero_ |= other.has_zero_;
  const size_t slots = other.slots_.size();
  for (size_t pass = 0; pass < kPasses; ++pass) {
    for (size_t run = pass * kRun; run < slots; run += kPasses * kRun) {
      for (size_t place = run; place < std::min(run + kRun, slots); ++place) {
        if (other.slots_[place] != 0) Add(other.slots_[place]);
      }
    }
  }
}

}  // namespace millrace
