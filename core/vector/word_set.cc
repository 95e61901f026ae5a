#include "core/vector/word_set.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace millrace {

void WordSet::MakeRoom(size_t words) {
  if (words <= room_) return;
  const size_t slots = std::bit_ceil(std::max<size_t>(4, words + ((words + 2) / 3)));
  const std::vector<uint64_t> old = std::exchange(slots_, std::vector<uint64_t>(slots));
  shift_ = 64 - std::countr_zero(slots);
  room_ = slots - (slots / 4);
  for (const uint64_t word : old) {
    if (word == 0) continue;
    size_t place = Home(word);
    while (slots_[place] != 0) place = (place + 1) & (slots - 1);
    slots_[place] = word;
  }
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
