#include "core/vector/string_dictionary.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace millrace {
namespace {

// Visits words that cover a text of more than eight bytes. Nothing branches on a usual size.
template <typename Visit>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void ForEachWord(size_t size, Visit visit) {
  const size_t last = size - 8;
  visit(0);
  visit(last / 2);
  visit(last);
  if (size <= 24) return;
  for (size_t at = 8; at < last; at += 8) visit(at);
}

// A short label is its own key, so that finding it touches only its slot. A long one's key is never
// saved, so it need not be mixed as well as HashText() would.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline uint64_t Key(std::string_view text) {
  if (text.size() <= 8) return ShortWord(text);
  uint64_t key = 0;
  ForEachWord(text.size(), [&](size_t at) {
    key = (key ^ (key >> 32) ^ LoadWord(text.data() + at)) * kGoldenRatio;
  });
  return key;
}

// For two texts of one length, over eight. A call of memcmp would cost more.
bool SameLongText(std::string_view a, std::string_view b) {
  uint64_t differences = 0;
  ForEachWord(a.size(),
              [&](size_t at) { differences |= LoadWord(a.data() + at) ^ LoadWord(b.data() + at); });
  return differences == 0;
}

}  // namespace

inline size_t StringDictionary::Probe(std::string_view text, uint64_t key) const {
  for (size_t i = Home(key);; i = (i + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[i];
    const bool alike = slot.key == key && slot.length == text.size();
    if (alike && (text.size() <= 8 || SameLongText((*this)[slot.code], text))) return i;
    if (slot.code == kMissingCode) return i;
  }
}

uint32_t StringDictionary::Find(std::string_view text) const {
  return slots_.empty() ? kMissingCode : slots_[Probe(text, Key(text))].code;
}

uint32_t StringDictionary::Intern(std::string_view text) {
  const uint64_t key = Key(text);
  const uint32_t code = slots_.empty() ? kMissingCode : slots_[Probe(text, key)].code;
  return code != kMissingCode ? code : Insert(text, key);
}

uint32_t StringDictionary::Append(std::string_view text) {
  bytes_.append(text);
  offsets_.push_back(bytes_.size());
  return size() - 1;
}

uint32_t StringDictionary::Insert(std::string_view text, uint64_t key) {
  // A small table is kept sparser: a collision between two common labels would
  // cost a mispredicted branch on row after row.
  const size_t spread = size() > 2 && size() < 512 ? 8 : 2;
  while (slots_.size() < spread * size()) Grow();
  Slot& slot = slots_[Probe(text, key)];
  slot = {key, static_cast<uint32_t>(text.size()), Append(text)};
  return slot.code;
}

void StringDictionary::Grow() {
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(std::max<size_t>(4, 2 * slots_.size())));
  shift_ = 64 - std::countr_zero(slots_.size());
  for (const Slot& slot : old) {
    if (slot.code == kMissingCode) continue;
    size_t i = Home(slot.key);
    while (slots_[i].code != kMissingCode) i = (i + 1) & (slots_.size() - 1);
    slots_[i] = slot;
  }
}

void StringDictionary::Clear() {
  bytes_.clear();
  offsets_.resize(2);
  std::ranges::fill(slots_, Slot{});
  ++epoch_;
}

std::shared_ptr<StringDictionary> StringDictionary::Successor() const {
  auto next = std::make_shared<StringDictionary>();
  next->bytes_.reserve(bytes_.size());
  next->offsets_.reserve(offsets_.size());
  next->epoch_ = epoch_ + 1;
  return next;
}

void StringDictionary::Seal() {
  slots_ = std::vector<Slot>();
  bytes_.shrink_to_fit();
  offsets_.shrink_to_fit();
}

bool StringDictionary::WorthReplacing(uint64_t rows_served, uint64_t rows_kept) const {
  const uint64_t weight = size() + (bytes_.size() / 64);
  const bool rarely_repeats = size() >= rows_served - (rows_served / 128);
  return weight >= (rarely_repeats ? rows_kept / 32 : std::max<uint64_t>(1024, rows_kept / 4));
}

size_t StringDictionary::MemoryBytes() const {
  return sizeof(*this) + bytes_.capacity() + (offsets_.capacity() * sizeof(size_t)) +
         (slots_.capacity() * sizeof(Slot));
}

void StringDictionary::Save(WireWriter& out) const {
  out.PutVector(std::vector<uint32_t>(offsets_.begin() + 2, offsets_.end()));
  out.PutText(bytes_);
}

StringDictionary StringDictionary::Load(WireReader& in) {
  const std::vector<uint32_t> ends = in.GetVector<uint32_t>();
  const std::string_view bytes = in.GetText();
  in.Require(std::ranges::is_sorted(ends) && (ends.empty() ? 0 : ends.back()) == bytes.size());
  StringDictionary labels;
  if (in.ok()) {
    labels.bytes_ = bytes;
    labels.offsets_.insert(labels.offsets_.end(), ends.begin(), ends.end());
  }
  return labels;
}

}  // namespace millrace
