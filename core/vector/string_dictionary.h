#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/hash.h"
#include "core/base/wire.h"

namespace millrace {

// The code of a missing string. Labels holds an empty text there, so that a
// table indexed by code needs no special case.
inline constexpr uint32_t kMissingCode = 0;

// A dictionary: byte strings, numbered from 1 in the order they were added.
// A view of a label lasts until the next one is added.
class StringDictionary {
 public:
  // Counts kMissingCode.
  uint32_t size() const { return static_cast<uint32_t>(offsets_.size() - 1); }

  std::string_view operator[](uint32_t code) const {
    return {bytes_.data() + offsets_[code], offsets_[code + 1] - offsets_[code]};
  }

  // Adds `text` under a new code, which Intern() and Find() will not return.
  uint32_t Append(std::string_view text);

  // The code of `text`, which is added if it is new.
  uint32_t Intern(std::string_view text);

  // The code of `text`, or kMissingCode.
  uint32_t Find(std::string_view text) const;

  // The same two, but quicker: eight bytes must be readable at the start of
  // `text`, and it must not be empty.
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t InternPadded(std::string_view text) {
    const uint32_t code = text.size() <= 8 ? FindShort(text) : kMissingCode;
    return code != kMissingCode ? code : Intern(text);
  }
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t FindPadded(std::string_view text) const {
    return text.size() <= 8 ? FindShort(text) : Find(text);
  }

  // Forgets every label. The epoch changes, so that caches notice.
  void Clear();
  // An empty one with the next epoch, to use in place of Clear() while this is still being read.
  std::shared_ptr<StringDictionary> Successor() const;

  uint32_t epoch() const { return epoch_; }

  // Frees what only adding needs. Nothing may be added or found afterwards.
  void Seal();

  // Whether to start a new dictionary rather than let this one grow, given the
  // rows it has served and those that a table keeps. Dropping dictionaries whole
  // is how unused labels are freed, so one whose labels never repeat stays small
  // beside the table; one that is earning its keep is left much longer.
  bool WorthReplacing(uint64_t rows_served, uint64_t rows_kept) const;

  size_t MemoryBytes() const;

  // Writes the count, each label's end, and then their bytes.
  void Save(WireWriter& out) const;

  // What it gives is sealed.
  static StringDictionary Load(WireReader& in);

 private:
  struct Slot {
    uint64_t key = 0;
    uint32_t length = 0;
    uint32_t code = kMissingCode;
  };

  // For padded text of up to eight bytes.
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t FindShort(std::string_view text) const {
    if (slots_.empty()) return kMissingCode;
    const uint64_t key = LoadWord(text.data()) & LowBytes(text.size());
    const Slot* slot = &slots_[Home(key)];
    while (ABSL_PREDICT_FALSE(slot->key != key || slot->length != text.size()) &&
           slot->code != kMissingCode)
      slot = slot == &slots_.back() ? slots_.data() : slot + 1;
    return slot->code;
  }

  size_t Home(uint64_t key) const { return ((key ^ (key >> 29)) * kGoldenRatio) >> shift_; }

  // The slot that holds `text`, or the empty one where it would go.
  size_t Probe(std::string_view text, uint64_t key) const;

  uint32_t Insert(std::string_view text, uint64_t key);
  void Grow();

  std::string bytes_;
  std::vector<size_t> offsets_ = {0, 0};
  std::vector<Slot> slots_;  // Open addressing, at most half full.
  int shift_ = 64;
  uint32_t epoch_ = 0;
};

}  // namespace millrace
