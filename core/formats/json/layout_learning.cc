// Turning a record into steps, and deciding when layouts are worth having.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/text/number_text.h"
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
      step.literal_size = std::min<size_t>(end - literal, ByteProbe::kBytes);
      step.literal_mask = (1U << step.literal_size) - 1;
      std::copy_n(literal, step.literal_size, step.literal.begin());
      literal += step.literal_size;
    } while (literal < end);
    return steps.back();
  }

  const char* literal;  // The start of the bytes that no step has yet.
  std::vector<bool> columns_set;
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

  Step& step = draft.LiteralUpTo(p);
  step.action = ChooseAction(place, p);
  step.place = place;
  step.depth = depth;
  draft.literal = scanner_.SkipValue(p, depth);
  if (place == nullptr) return draft.literal;

  draft.surely_matched |= place->wanted();
  for (const PathNode* wanted : place->wanted_places()) {
    for (const uint32_t column : wanted->columns) {
      if (draft.columns_set[column]) return nullptr;
      draft.columns_set[column] = true;
      step.cell = &rows_.cell(column);
    }
  }
  return draft.literal;
}

LayoutTree::Action LayoutTree::ChooseAction(const PathNode* place, const char* value) {
  const bool quoted = *value == '"';
  if (place == nullptr) {
    if (quoted) return Action::kSkipString;
    if (*value == 't' || *value == 'f') return Action::kSkipBool;
    return IsDigit(*value) ? Action::kSkipInteger : Action::kAnyValue;
  }
  if (!place->is_one_column()) return Action::kAnyValue;
  const Cell& cell = rows_.cell(place->columns.front());
  if (cell.form == Cell::Form::kString) return Action::kString;
  if (cell.form == Cell::Form::kInteger) return Action::kInteger;
  if (cell.form == Cell::Form::kOther) return Action::kAnyValue;
  if (!quoted) return Action::kNumber;
  return LooksLikeIsoTime(value, cell) ? Action::kIsoTime : Action::kQuotedNumber;
}

void LayoutTree::Study(std::string_view record) {
  if (++debt_ > kMaxDebt) {
    Clear();
    rest_records_ = next_rest_records_ =
        std::clamp(2 * next_rest_records_, kFirstRestRecords, kLongestRestRecords);
    return;
  }
  if (unlearned_misses_ > kMaxUnlearnedMisses) Clear();

  Draft draft{.literal = record.data(), .columns_set = std::vector<bool>(rows_.columns())};
  if (DraftValue(&root_, scanner_.SkipSpace(record.data()), 0, draft) == nullptr) return;
  Step& last = draft.LiteralUpTo(record.data() + record.size());
  last.action = Action::kEnd;
  last.surely_matched = draft.surely_matched;
  for (size_t column = 0; column < rows_.columns(); ++column) {
    if (!draft.columns_set[column]) last.absent.push_back(&rows_.cell(column));
  }
  Insert(std::move(draft.steps));
}

void LayoutTree::Insert(std::vector<Step> steps) {
  const auto same = [](const Step& a, const Step& b) {
    return a.literal_size == b.literal_size && a.literal == b.literal && a.place == b.place &&
           (a.action == Action::kNothing) == (b.action == Action::kNothing) &&
           (a.action == Action::kEnd) == (b.action == Action::kEnd);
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
