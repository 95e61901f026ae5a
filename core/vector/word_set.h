#pragma once

#include <cstdint>
#include <vector>

#include "absl/base/optimization.h"
#include "absl/base/prefetch.h"
#include "core/base/padded_text.h"

namespace millrace {

// A set of 64-bit words, in which a search touches one cache line. Abseil's touches two, and its
// order differs from run to run.
class WordSet {
 public:
  size_t size() const { return stored_ + has_zero_; }

  void Add(uint64_t word) {
    if (ABSL_PREDICT_FALSE(stored_ == room_)) MakeRoom(stored_ + 1);
    has_zero_ |= word == 0;
    const size_t place = Probe(word);
    stored_ += slots_[place] != word;
    slots_[place] = word;
  }

  // Says that `word` will soon be added.
  void Prefetch(uint64_t word) const {
    if (!slots_.empty()) absl::PrefetchToLocalCache(&slots_[Home(word)]);
  }

  void Merge(const WordSet& other);

  // For that many in all. Words that come in the order of another set need it first, or they would
  // crowd one end of the table.
  void MakeRoom(size_t words);

  // In the order of the table.
  std::vector<uint64_t> List() const;

  size_t HeapBytes() const { return slots_.size() * sizeof(uint64_t); }

 private:
  size_t Home(uint64_t word) const { return Scatter(Scatter(word)) >> shift_; }

  // The slot that holds it, or the free one where it would go.
  size_t Probe(uint64_t word) const {
    size_t place = Home(word);
    while (slots_[place] != word && slots_[place] != 0) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  std::vector<uint64_t> slots_;  // Open addressing. A free one is 0.
  size_t stored_ = 0;
  size_t room_ = 0;
  int shift_ = 0;
  bool has_zero_ = false;
};

}  // namespace millrace
