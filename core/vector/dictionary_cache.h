#pragma once

#include <memory>
#include <vector>

#include "core/vector/string_dictionary.h"

namespace millrace {

// Tells when a dictionary is not the one seen last, so its codes are new.
class DictionaryWatch {
 public:
  bool Changed(const std::shared_ptr<const StringDictionary>& labels) {
    if (labels == labels_ && labels->epoch() == epoch_) return false;
    labels_ = labels;
    epoch_ = labels->epoch();
    return true;
  }

 private:
  std::shared_ptr<const StringDictionary> labels_;  // Held, so no other gets its address.
  uint32_t epoch_ = 0;
};

// One value for each label of the dictionary in use, so that work on strings is
// done once a label rather than once a row.
template <typename T>
class DictionaryCache {
 public:
  // Starts over if the dictionary is another one, and says whether it did.
  bool Follow(const std::shared_ptr<const StringDictionary>& labels) {
    const bool changed = watch_.Changed(labels);
    if (changed) values_.clear();
    return changed;
  }

  // A table by code, with `compute(code)` filled in for each new label.
  template <typename Compute>
  const T* Computed(const std::shared_ptr<const StringDictionary>& labels, Compute compute) {
    Follow(labels);
    while (values_.size() < labels->size()) {
      values_.push_back(compute(static_cast<uint32_t>(values_.size())));
    }
    return values_.data();
  }

  // A table by code for the caller to fill, with zero for each new label.
  T* Blank(const std::shared_ptr<const StringDictionary>& labels) {
    Follow(labels);
    values_.resize(labels->size());
    return values_.data();
  }

  // Forgets the values, as when what they refer to has gone.
  void Reset() { values_.clear(); }

 private:
  DictionaryWatch watch_;
  std::vector<T> values_;
};

}  // namespace millrace
