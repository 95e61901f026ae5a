// Reading by layout. layout_learning.cc builds the tree.

#include "core/formats/json/layout_tree.h"

#include <algorithm>

#include "absl/base/optimization.h"
#include "core/formats/json/container_blocks.h"

namespace millrace {

ABSL_ATTRIBUTE_NOINLINE const char* LayoutTree::ReadUnusual(const Step& step, const char* p,
                                                            size_t row) {
  if (step.starts_array && *scanner_.SkipSpace(p) == '{') return nullptr;
  return values_.ReadAll(step.place, p, step.depth, row);
}

ABSL_ATTRIBUTE_NOINLINE const char* LayoutTree::ReadRecord(const char* p, size_t row) {
  values_.filler.Spoil(row, 1);
  values_.found = false;
  for (const Step* step = first_;; step = step->next) {
    while (ABSL_PREDICT_FALSE(!step->Fits(p))) {
      step = step->alternative;
      if (step == nullptr) return nullptr;
    }
    p += step->literal_size;
    if (step->is_last) {
      for (const Cell* absent : step->absent) absent->SetMissing(row);
      return step->surely_matched || values_.found ? p : nullptr;
    }
    const char* end = step->value.Read(p, row, scanner_);
    p = ABSL_PREDICT_TRUE(end != nullptr) ? end : ReadUnusual(*step, p, row);
    if (p == nullptr) return nullptr;
  }
}

LineCursors LayoutTree::Advance(const Step& step, LineCursors cursors) {
  const auto skip_literal = [&](const char* p, size_t /*row*/) {
    return step.Fits(p) ? p + step.literal_size : nullptr;
  };
  if (step.value.is_unwanted_array() && !step.starts_array) {
    cursors = lines_.Advance(cursors, ExpectedValue().Usual(step.literal_text()), skip_literal);
    return SkipArrays(lines_, cursors, step.depth, values_);
  }
  return lines_.Advance(cursors, step.usual, [&](const char* p, size_t row) -> const char* {
    p = skip_literal(p, row);
    if (p == nullptr) return nullptr;
    const char* end = step.value.Read(p, row, scanner_);
    return end != nullptr || step.is_observed ? end : ReadUnusual(step, p, row);
  });
}

void LayoutTree::ReadBlock(const Step* step, LineCursors cursors) {
  while (!cursors.empty()) {
    if (step->alternative != nullptr) {
      const size_t fitting = LineBlocks::Partition(
          cursors, [literal = ByteProbe(step->literal.data()), mask = step->literal_mask](
                       const char* p) { return (ByteProbe(p).Matches(literal) & mask) == mask; });
      if (fitting == 0) {
        step = step->alternative;
        continue;
      }
      ReadBlock(step->alternative, cursors.subspan(fitting));
      cursors = cursors.first(fitting);
    }
    cursors = Advance(*step, cursors);
    if (step->is_last) break;
    step = step->next;
  }
  if (cursors.empty()) return;
  if (!step->surely_matched) return lines_.SetAside(cursors);
  for (const Cell* absent : step->absent) {
    for (const LineCursor& each : cursors) absent->SetMissing(each.row);
  }
}

void LayoutTree::NoteHits(uint64_t hits) {
  debt_ = std::max<int64_t>(0, debt_ - (2 * static_cast<int64_t>(hits)));
}

const char* LayoutTree::ReadLines(const char* p, const char* end) {
  const uint64_t read_before = lines_.lines_read();
  const auto read_block = [&](LineCursors cursors) {
    values_.filler.Spoil(rows_.row(), cursors.size());
    ReadBlock(first_, cursors);
  };
  p = lines_.Read(p, end, read_block,
                  [&](const char* line, size_t row) { return ReadRecord(line, row); });
  NoteHits(lines_.lines_read() - read_before);
  return p;
}

bool LayoutTree::ReadOne(const char* p) {
  if (first_ == nullptr || ReadRecord(p, rows_.row()) == nullptr) return false;
  rows_.Commit();
  NoteHits(1);
  return true;
}

const char* LayoutTree::ReadListLine(const char* p) {
  if (first_ == nullptr) return nullptr;
  size_t count = 0;
  do {
    p = scanner_.SkipSpace(p + 1);
    if (*p != '{' || count == rows_.room()) return nullptr;
    p = ReadRecord(p, rows_.row() + count++);
    if (p == nullptr) return nullptr;
    p = scanner_.SkipSpace(p);
  } while (*p == ',');
  if (*p != ']') return nullptr;
  p = scanner_.SkipSpace(p + 1);
  if (*p != '\n') return nullptr;
  rows_.Commit(count);
  NoteHits(count);
  return p + 1;
}

}  // namespace millrace
