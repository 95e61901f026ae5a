#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/padded_text.h"
#include "core/base/wire.h"

namespace millrace {

// The code of a missing string. A dictionary has an empty text there, so that a
// table indexed by code needs no special case.
inline constexpr uint32_t kMissingCode = 0;

// A dictionary: byte strings, numbered from 1 in the order they were added.
// A view of a label is padded, and lasts until the next one is added.
class StringDictionary {
  struct Slot {
    uint64_t digest = 0;
    uint32_t length = 0;
    uint32_t code = kMissingCode;
  };

 public:
  // What a search needs, for a loop to keep in registers. It lasts until a label is added.
  class Finder {
   public:
    // The code of a padded text of one to eight bytes, or kMissingCode. It touches only slots.
    ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t FindWord(std::string_view text) const {
      const uint64_t digest = LoadWord(text.data()) & LowBytes(text.size());
      return Probe(text, digest, [](uint32_t /*code*/) { return true; });
    }

    template <bool kIsPadded>
    ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t Find(std::string_view text) const {
      return Find<kIsPadded>(text, DigestOf<kIsPadded>(text));
    }

    template <bool kIsPadded>
    ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t Find(std::string_view text, uint64_t digest) const {
      return Probe(text, digest, [&](uint32_t code) {
        return IsSameText<kIsPadded>(text, bytes_ + offsets_[code]);
      });
    }

   private:
    friend class StringDictionary;
    explicit Finder(const StringDictionary& labels)
        : slots_(labels.slots_.data()),
          mask_(labels.slots_.size() - 1),
          shift_(labels.shift_),
          bytes_(labels.bytes_.get()),
          offsets_(labels.offsets_.data()) {}

    template <typename IsSame>
    ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t Probe(std::string_view text, uint64_t digest,
                                                IsSame is_same) const {
      for (size_t place = Scatter(digest) >> shift_;; place = (place + 1) & mask_) {
        const Slot& slot = slots_[place];
        if (ABSL_PREDICT_TRUE(slot.digest == digest && slot.length == text.size() &&
                              is_same(slot.code)) ||
            slot.code == kMissingCode)
          return slot.code;
      }
    }

    const Slot* slots_;
    size_t mask_;
    int shift_;
    const char* bytes_;
    const size_t* offsets_;
  };

  StringDictionary() { Reallocate(0); }
  StringDictionary(const StringDictionary& other);
  StringDictionary(StringDictionary&&) = default;
  StringDictionary& operator=(const StringDictionary& other) {
    return *this = StringDictionary(other);
  }
  StringDictionary& operator=(StringDictionary&&) = default;

  // Counts kMissingCode.
  uint32_t size() const { return static_cast<uint32_t>(offsets_.size() - 1); }

  std::string_view operator[](uint32_t code) const {
    return {bytes_.get() + offsets_[code], offsets_[code + 1] - offsets_[code]};
  }

  // Adds `text` under a new code, which Intern() and Find() will not return.
  uint32_t Append(std::string_view text);

  // The code of `text`, which is added if it is new.
  uint32_t Intern(std::string_view text);

  // The code of `text`, or kMissingCode.
  uint32_t Find(std::string_view text) const;

  // The same three, but quicker, for a padded text. The last two need one that is not empty.
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t AppendPadded(std::string_view text) {
    const size_t start = offsets_.back();
    if (ABSL_PREDICT_FALSE(text.size() > capacity_ - start)) return Append(text);
    CopyPadded(text, bytes_.get() + start);
    offsets_.push_back(start + text.size());
    return size() - 1;
  }
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t InternPadded(std::string_view text) {
    const uint32_t code = FindPadded(text);
    return ABSL_PREDICT_TRUE(code != kMissingCode) ? code : Intern(text);
  }
  ABSL_ATTRIBUTE_ALWAYS_INLINE uint32_t FindPadded(std::string_view text) const {
    return text.size() <= longest_in_word_ ? Finder(*this).FindWord(text) : FindAnyPadded(text);
  }

  // Nothing until a label has been interned.
  std::optional<Finder> finder() const {
    return slots_.empty() ? std::nullopt : std::optional(Finder(*this));
  }
  bool has_only_words() const { return longest_in_word_ > 0; }

  // Adds all of another's, in their order.
  void AppendAll(const StringDictionary& other);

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

  // Whether, over the rows that it has served, so few labels came twice that looking them up is a
  // waste.
  bool RarelyRepeats(uint64_t rows_served) const {
    return size() >= rows_served - (rows_served / 128);
  }

  size_t MemoryBytes() const;

  // Writes the count, each label's end, and then their bytes.
  void Save(WireWriter& out) const;

  // As if it had only some labels, which are numbered from 0 here.
  void Save(std::span<const uint32_t> chosen, WireWriter& out) const;

  // As if it had `count` labels, which `text_at(i)` gives as padded texts.
  template <typename TextAt>
  static void Save(size_t count, TextAt text_at, WireWriter& out);

  // What it gives is sealed.
  static StringDictionary Load(WireReader& in);

 private:
  uint32_t FindAnyPadded(std::string_view text) const;

  size_t Home(uint64_t digest) const { return Scatter(digest) >> shift_; }

  uint32_t Insert(std::string_view text, uint64_t digest);
  void Grow();

  // Gives the old bytes.
  std::unique_ptr<char[]> Reallocate(size_t capacity);

  std::unique_ptr<char[]> bytes_;
  size_t capacity_ = 0;  // Without the padding.
  std::vector<size_t> offsets_ = {0, 0};
  std::vector<Slot> slots_;  // Open addressing, at most half full.
  int shift_ = 64;
  // What FindWord() is used for: nothing once there is a longer label, since the choice between the
  // two ways would be mispredicted.
  uint32_t longest_in_word_ = 0;
  uint32_t epoch_ = 0;
  bool has_interned_ = false;  // In this epoch.
};

template <typename TextAt>
void StringDictionary::Save(size_t count, TextAt text_at, WireWriter& out) {
  out.PutSize(count);
  char* next = out.Extend(count * sizeof(uint32_t));
  uint32_t end = 0;
  for (size_t i = 0; i < count; ++i) {
    end += text_at(i).size();
    std::memcpy(std::exchange(next, next + sizeof(end)), &end, sizeof(end));
  }
  out.PutSize(end);
  next = out.Extend(end + kShortTextBytes);
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = text_at(i);
    CopyPadded(text, std::exchange(next, next + text.size()));
  }
  out.DropLast(kShortTextBytes);
}

}  // namespace millrace
