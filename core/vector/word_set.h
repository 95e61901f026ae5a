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
    size_t place = Home(word);
    while (slots_[place] != word && slots_[place] != 0) place = (place + 1) & (slots_.size() - 1);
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

  template <typename Visit>
  void ForEach(Visit visit) const {
    if (has_zero_) visit(uint64_t{0});
    for (const uint64_t word : slots_) {
      if (word != 0) visit(word);
    }
  }

  size_t HeapBytes() const { return slots_.size() * sizeof(uint64_t); }

 private:
  size_t Home(uint64_t word) const { return Scatter(Scatter(word)) >> shift_; }

  std::vector<uint64_t> slots_;  // Open addressing. A free one is 0.
  size_t stored_ = 0;
  size_t room_ = 0;
  int shift_ = 0;
  bool has_zero_ = false;
};

}  // namespace millrace
