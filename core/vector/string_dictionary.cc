#include "core/vector/string_dictionary.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace millrace {

StringDictionary::StringDictionary(const StringDictionary& other) : StringDictionary() {
  AppendAll(other);
  slots_ = other.slots_;
  shift_ = other.shift_;
  longest_in_word_ = other.longest_in_word_;
  has_interned_ = other.has_interned_;
  epoch_ = other.epoch_;
}

uint32_t StringDictionary::FindAnyPadded(std::string_view text) const {
  return slots_.empty() ? kMissingCode : Finder(*this).Find<true>(text);
}

uint32_t StringDictionary::Find(std::string_view text) const {
  return slots_.empty() ? kMissingCode : Finder(*this).Find<false>(text);
}

uint32_t StringDictionary::Intern(std::string_view text) {
  const uint64_t digest = DigestOf<false>(text);
  const uint32_t code = slots_.empty() ? kMissingCode : Finder(*this).Find<false>(text, digest);
  return code != kMissingCode ? code : Insert(text, digest);
}

std::unique_ptr<char[]> StringDictionary::Reallocate(size_t capacity) {
  auto bytes = std::make_unique_for_overwrite<char[]>(capacity + kShortTextBytes);
  std::copy_n(bytes_.get(), offsets_.back(), bytes.get());
  capacity_ = capacity;
  return std::exchange(bytes_, std::move(bytes));
}

uint32_t StringDictionary::Append(std::string_view text) {
  const size_t start = offsets_.back();
  std::unique_ptr<char[]> old;  // `text` may lie in it.
  if (text.size() > capacity_ - start)
    old = Reallocate(std::max({start + text.size(), 2 * capacity_, kShortTextBytes}));
  if (text.size() <= kShortTextBytes) {
    const TextWords words = TextWords::Of(text);
    std::memcpy(bytes_.get() + start, &words, sizeof(words));
  } else {
    std::ranges::copy(text, bytes_.get() + start);
  }
  offsets_.push_back(start + text.size());
  return size() - 1;
}

void StringDictionary::AppendAll(const StringDictionary& other) {
  const size_t start = offsets_.back();
  const size_t end = start + other.offsets_.back();
  if (end > capacity_) Reallocate(std::max(end, 2 * capacity_));
  std::copy_n(other.bytes_.get(), end - start, bytes_.get() + start);
  const size_t first = offsets_.size();
  offsets_.insert(offsets_.end(), other.offsets_.begin() + 2, other.offsets_.end());
  for (size_t& offset : std::span(offsets_).subspan(first)) offset += start;
}

uint32_t StringDictionary::Insert(std::string_view text, uint64_t digest) {
  if (!std::exchange(has_interned_, true)) longest_in_word_ = sizeof(uint64_t);
  if (text.size() > sizeof(uint64_t)) longest_in_word_ = 0;
  // A small table is kept sparser: a collision between two common labels would
  // cost a mispredicted branch on row after row.
  const size_t spread = size() > 2 && size() < 512 ? 8 : 2;
  while (slots_.size() < spread * size()) Grow();
  size_t place = Home(digest);
  while (slots_[place].code != kMissingCode) place = (place + 1) & (slots_.size() - 1);
  slots_[place] = {digest, static_cast<uint32_t>(text.size()), Append(text)};
  return slots_[place].code;
}

void StringDictionary::Grow() {
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(std::max<size_t>(4, 2 * slots_.size())));
  shift_ = 64 - std::countr_zero(slots_.size());
  for (const Slot& slot : old) {
    if (slot.code == kMissingCode) continue;
    size_t i = Home(slot.digest);
    while (slots_[i].code != kMissingCode) i = (i + 1) & (slots_.size() - 1);
    slots_[i] = slot;
  }
}

void StringDictionary::Clear() {
  offsets_.resize(2);
  if (std::exchange(has_interned_, false)) std::ranges::fill(slots_, Slot{});
  ++epoch_;
}

std::shared_ptr<StringDictionary> StringDictionary::Successor() const {
  auto next = std::make_shared<StringDictionary>();
  next->Reallocate(offsets_.back());
  next->offsets_.reserve(offsets_.size());
  next->epoch_ = epoch_ + 1;
  return next;
}

void StringDictionary::Seal() {
  slots_ = std::vector<Slot>();
  longest_in_word_ = 0;
  Reallocate(offsets_.back());
  offsets_.shrink_to_fit();
}

bool StringDictionary::WorthReplacing(uint64_t rows_served, uint64_t rows_kept) const {
  const uint64_t weight = size() + (offsets_.back() / 64);
  return weight >=
         (RarelyRepeats(rows_served) ? rows_kept / 32 : std::max<uint64_t>(1024, rows_kept / 4));
}

size_t StringDictionary::MemoryBytes() const {
  return sizeof(*this) + capacity_ + (offsets_.capacity() * sizeof(size_t)) +
         (slots_.capacity() * sizeof(Slot));
}

void StringDictionary::Save(WireWriter& out) const {
  out.PutVector(std::vector<uint32_t>(offsets_.begin() + 2, offsets_.end()));
  out.PutText({bytes_.get(), offsets_.back()});
}

void StringDictionary::Save(std::span<const uint32_t> chosen, WireWriter& out) const {
  Save(chosen.size(), [&](size_t i) { return (*this)[chosen[i] + 1]; }, out);
}

StringDictionary StringDictionary::Load(WireReader& in) {
  const std::vector<uint32_t> ends = in.GetVector<uint32_t>();
  const std::string_view bytes = in.GetText();
  in.Require(std::ranges::is_sorted(ends) && (ends.empty() ? 0 : ends.back()) == bytes.size());
  StringDictionary labels;
  if (in.ok()) {
    labels.Reallocate(bytes.size());
    std::ranges::copy(bytes, labels.bytes_.get());
    labels.offsets_.insert(labels.offsets_.end(), ends.begin(), ends.end());
  }
  return labels;
}

}  // namespace millrace
