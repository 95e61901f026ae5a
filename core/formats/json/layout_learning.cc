// Turning a record into steps, and deciding when layouts are worth having.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/formats/json/json_lines.h"
#include "core/formats/json/layout_tree.h"

namespace millrace {
namespace {

constexpr size_t kMaxSteps = 16 * kKiB;
constexpr int kMaxAlternatives = 8;
constexpr int64_t kMaxDebt = 128;
constexpr uint32_t kFirstRestRecords = 256;
constexpr uint32_t kLongestRestRecords = 64 * kKiB;

// After this many misses that there was no room for, old layouts make way.
constexpr uint32_t kMaxUnlearnedMisses = 4096;

}  // namespace

// The steps of one record, as they are worked out.
struct LayoutTree::Draft {
  // Adds steps for the literal that ends at `end`, and returns the last.
  Step& LiteralUpTo(const char* end) {
    do {
      Step& step = steps.emplace_back();
      // A probe has room for a quote after it.
      step.literal_size = std::min<size_t>(end - literal, ByteProbe::kBytes - 1);
      step.literal_mask = (1U << step.literal_size) - 1;
      std::copy_n(literal, step.literal_size, step.literal.begin());
      literal += step.literal_size;
    } while (literal < end);
    return steps.back();
  }

  const char* literal;                   // The start of the bytes that no step has yet.
  std::vector<const PathNode*> setters;  // The place whose step sets each column.
  std::vector<Step> steps;
  absl::flat_hash_set<const PathNode*> places_seen;
  bool surely_matched = false;
};

// Returns null if the record is too large, or if two of its values compete for a
// column, which the general path settles.
const char* LayoutTree::DraftValue(PathNode* place, const char* p, int depth, Draft& draft) {
  if (draft.steps.size() > kMaxSteps) return nullptr;
  if (place != nullptr && !draft.places_seen.insert(place).second) return nullptr;
  if (*p == '{' && (place == nullptr || !place->wanted())) {
    return scanner_.ReadObject(p, depth, [&](JsonToken key, const char* value) {
      return DraftValue(place != nullptr ? place->Member(key) : nullptr, value, depth + 1, draft);
    });
  }
  if (*p == '[' && depth == 0) {
    uint32_t index = 0;
    return scanner_.ReadArray(p, depth, [&](const char* value) -> const char* {
      if (index == 0 && *value == '{') return nullptr;
      const char* end = DraftValue(root_.Element(index), value, depth + 1, draft);
      if (index++ == 0 && end != nullptr) draft.steps.back().starts_array = true;
      return end;
    });
  }

  Step& step = draft.LiteralUpTo(p);
  step.value = ExpectedValue(place, p, values_);
  step.place = place;
  step.depth = depth;
  draft.literal = scanner_.SkipValue(p, depth);
  if (place == nullptr) return draft.literal;

  draft.surely_matched |= place->wanted();
  for (const PathNode* wanted : place->wanted_places()) {
    for (const uint32_t column : wanted->columns) {
      const PathNode* earlier = std::exchange(draft.setters[column], place);
      if (earlier != nullptr && earlier != place) return nullptr;
      step.is_observed |= rows_.cell(column).observer != nullptr;
    }
  }
  return draft.literal;
}

void LayoutTree::Study(std::string_view record) {
  if (++debt_ > kMaxDebt) {
    Clear();
    rest_records_ = next_rest_records_ =
        std::clamp(2 * next_rest_records_, kFirstRestRecords, kLongestRestRecords);
    return;
  }
  if (unlearned_misses_ > kMaxUnlearnedMisses) Clear();

  Draft draft{.literal = record.data(), .setters = std::vector<const PathNode*>(rows_.columns())};
  const char* value = SkipJsonFiller(record.data());
  if ((*value != '{' && *value != '[') || DraftValue(&root_, value, 0, draft) == nullptr) return;
  Step& last = draft.LiteralUpTo(record.data() + record.size());
  last.is_last = true;
  last.surely_matched = draft.surely_matched || !values_.needs_match();
  for (size_t column = 0; column < rows_.columns(); ++column) {
    if (draft.setters[column] == nullptr) last.absent.push_back(&rows_.cell(column));
  }
  // A record with few of many columns is quicker read by key, which passes over the absent ones.
  if (last.absent.size() > RowFiller::kFewColumns + (4 * draft.steps.size())) return;
  Insert(std::move(draft.steps));
}

void LayoutTree::Insert(std::vector<Step> steps) {
  const auto same = [](const Step& a, const Step& b) {
    return a.literal_size == b.literal_size && a.literal == b.literal && a.place == b.place &&
           a.value.empty() == b.value.empty() && a.is_last == b.is_last;
  };

  // Follow the steps that the tree has, and find where the first new one goes: after
  // longer literals, but before any that is a start of its own and would hide it.
  Step** link = &first_;
  auto step = steps.begin();
  for (; step != steps.end(); ++step) {
    Step* known = *link;
    int alternatives = 0;
    for (; known != nullptr && !same(*known, *step); known = known->alternative) ++alternatives;
    if (known != nullptr) {
      link = &known->next;
    } else if (alternatives < kMaxAlternatives && steps_.size() + steps.size() <= kMaxSteps) {
      break;
    } else {
      ++unlearned_misses_;
      return;
    }
  }
  if (step == steps.end()) return;
  while (*link != nullptr && (*link)->literal_size >= step->literal_size)
    link = &(*link)->alternative;
  step->alternative = *link;
  for (; step != steps.end(); ++step) {
    step->usual = step->value.Usual(step->literal_text());
    *link = &steps_.emplace_back(std::move(*step));
    link = &(*link)->next;
  }
}

void LayoutTree::Clear() {
  steps_.clear();
  first_ = nullptr;
  debt_ = 0;
  unlearned_misses_ = 0;
}

}  // namespace millrace
