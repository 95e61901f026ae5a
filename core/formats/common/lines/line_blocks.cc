#include "core/formats/common/lines/line_blocks.h"

#include <utility>

#include "core/base/simd/byte_kernels.h"

namespace millrace {

LineCursors LineBlocks::Advance(LineCursors cursors, const UsualValue& usual, Step step) {
  constexpr size_t kCostOfTry = 4;  // In lines that must be read to repay one.
  size_t credit = usual.kind == UsualValue::Kind::kUnusual ? 0 : 3 * kCostOfTry;
  size_t end = cursors.size();
  for (size_t done = 0; done < end;) {
    if (credit >= kCostOfTry) {
      const size_t read = usual.ReadFrom(cursors.subspan(done, end - done));
      credit = credit + read - kCostOfTry;
      done += read;
      if (done == end) break;
    }
    LineCursor& each = cursors[done];
    each.p = step(each.p, each.row);
    if (each.p != nullptr) {
      ++done;
    } else {
      SetAside(each);
      each = cursors[--end];
    }
  }
  return cursors.first(end);
}

size_t LineBlocks::PutFirst(LineCursors cursors, const bool* chosen) {
  const size_t count = std::count(chosen, chosen + cursors.size(), true);
  if (count == 0 || count == cursors.size()) return count;
  std::array<LineCursor, kMostLines> others;  // NOLINT(*-member-init)
  size_t kept = 0;
  for (size_t i = 0; i < cursors.size(); ++i) {
    cursors[kept] = others[i - kept] = cursors[i];
    kept += chosen[i];
  }
  std::copy_n(others.begin(), cursors.size() - count, cursors.data() + count);
  return count;
}

bool LineBlocks::ReadOneBlock(const char*& p, const char* end, ReadBlock read_block,
                              Step read_line) {
  constexpr ptrdiff_t kMostBytes = 32 * kKiB;  // Each step goes over them, so they must be cached.
  constexpr size_t kShortLineBytes = 40;
  std::array<const char*, kMostLines + (2 * kPaddingBytes)> ends;  // NOLINT(*-member-init)
  const size_t wanted = std::min(block_lines_, rows_.room());
  const size_t listed =
      ListLineFeeds(p, p + std::min(end - p, kMostBytes), wanted, lines_are_short_, ends.data());
  const size_t first_row = rows_.row();
  const auto start_of = [&, first = p](size_t line) {
    return line == 0 ? first : ends[line - 1] + 1;
  };
  std::array<LineCursor, kMostLines> cursors;  // NOLINT(*-member-init)
  cursors[0] = {p, first_row};
  for (size_t line = 1; line < listed; ++line)
    cursors[line] = {ends[line - 1] + 1, first_row + line};
  set_aside_ = {};
  if (listed > 0) read_block({cursors.data(), listed});

  size_t taken = listed;
  size_t read_alone = 0;
  const char* next = start_of(listed);
  lines_are_short_ = std::cmp_less(next - p, listed * kShortLineBytes);
  while (!set_aside_.Empty()) {
    const size_t row = set_aside_.First();
    const size_t line = row - first_row;
    set_aside_.Remove(row);
    const char* const after = read_line(start_of(line), row);
    read_alone += after != nullptr;
    if (after == start_of(line + 1)) continue;
    taken = line + (after != nullptr);
    next = after;
    break;
  }
  p = next != nullptr ? next : start_of(taken);
  // A block that the batch's end cut short says little.
  if (wanted >= kFewestLines || taken < wanted) Adapt(listed, taken - read_alone);
  rows_.Commit(taken);
  lines_read_ += taken;
  return next != nullptr;
}

void LineBlocks::Adapt(size_t listed, size_t gained) {
  constexpr uint32_t kLongestRest = 16 * kKiB;
  if (3 * gained >= 2 * listed && gained >= kFewestLines / 2) {
    block_lines_ = std::min(2 * block_lines_, kMostLines);
    next_rest_ /= 2;
  } else if (block_lines_ > kFewestLines && listed > 0) {
    block_lines_ /= 2;
  } else {
    lines_to_rest_ = next_rest_ = std::clamp<uint32_t>(2 * next_rest_, kFewestLines, kLongestRest);
  }
}

}  // namespace millrace
