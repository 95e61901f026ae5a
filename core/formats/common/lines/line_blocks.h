#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/formats/common/lines/usual_values.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// Closes the gap between two parts of a block.
inline LineCursors Join(LineCursors first, LineCursors later) {
  LineCursor* const gap = first.data() + first.size();
  if (gap != later.data()) std::ranges::copy(later, gap);
  return {first.data(), first.size() + later.size()};
}

// Reads lines that are one row each, a block at a time: the first value of every line, then the
// second, and so on.
//
// Along a line, each value must wait for the end of the one before. Down a block nothing waits, and
// a loop has only one kind of value to read. A line that a step cannot take is set aside, and read
// by itself afterwards. Input in which many are soon stops being read in blocks.
class LineBlocks {
 public:
  static constexpr size_t kMostLines = 256;

  // Gives the position after what it has read of a row's line, or null.
  using Step = absl::FunctionRef<const char*(const char* p, size_t row)>;

  // It is given at least one. It may change nothing but cells, as its lines may yet prove not to be
  // rows.
  using ReadBlock = absl::FunctionRef<void(LineCursors)>;

  // `rows` must outlive this.
  explicit LineBlocks(RowBuilder& rows) : rows_(rows) {}

  // Reads and commits lines from `p` while they start before `end`, and returns where it stopped.
  // `read_line(p, row)` sets every cell of a row and gives the start of the next line, or null to
  // stop. It is called in the order of the lines, and at most once for each.
  template <typename ReadLine>
  const char* Read(const char* p, const char* end, ReadBlock read_block, ReadLine read_line) {
    while (p < end) {
      if (lines_to_rest_ == 0 && end - p >= kLeastBytes) {
        if (!ReadOneBlock(p, end, read_block, read_line)) break;
        continue;
      }
      lines_to_rest_ -= lines_to_rest_ > 0;
      const char* next = read_line(p, rows_.row());
      if (next == nullptr) break;
      rows_.Commit();
      ++lines_read_;
      p = next;
    }
    return p;
  }

  // Moves each past `usual`, or else by `step`, or else sets it aside. Gives the rest, in any
  // order.
  LineCursors Advance(LineCursors cursors, const UsualValue& usual, Step step);

  void SetAside(LineCursor line) { set_aside_.Add(line.row); }
  void SetAside(LineCursors cursors) {
    for (const LineCursor& each : cursors) SetAside(each);
  }

  // Puts first those for which `test(p)` holds, and counts them. The test may move `p` on. Nothing
  // branches on it.
  template <typename Test>
  static size_t Partition(LineCursors cursors, Test test) {
    std::array<bool, kMostLines> holds;  // NOLINT(*-member-init)
    for (size_t i = 0; i < cursors.size(); ++i) holds[i] = test(cursors[i].p);
    return PutFirst(cursors, holds.data());
  }

  // Reads those for which `test(p)` holds in one way, and the others in another. Each way is given
  // at least one, and gives what Advance() does.
  template <typename Test, typename ReadThose, typename ReadOthers>
  LineCursors ReadEither(LineCursors cursors, Test test, ReadThose those, ReadOthers others) {
    const size_t count = Partition(cursors, test);
    const LineCursors read = count > 0 ? those(cursors.first(count)) : cursors.first(0);
    return count < cursors.size() ? Join(read, others(cursors.subspan(count))) : read;
  }

  uint64_t lines_read() const { return lines_read_; }

 private:
  static constexpr size_t kFewestLines = 8;
  static constexpr ptrdiff_t kLeastBytes = 256;

  // It follows all the tests, whose loads would otherwise wait for the addresses of its stores.
  static size_t PutFirst(LineCursors cursors, const bool* chosen);

  // Moves `p` on. Returns false if `read_line` gave null.
  bool ReadOneBlock(const char*& p, const char* end, ReadBlock read_block, Step read_line);

  // After a block of `listed` lines, of which `gained` were taken without being read alone.
  void Adapt(size_t listed, size_t gained);

  RowBuilder& rows_;
  Mask set_aside_;
  size_t block_lines_ = kFewestLines;
  bool lines_are_short_ = false;
  uint32_t lines_to_rest_ = 0;
  uint32_t next_rest_ = 0;
  uint64_t lines_read_ = 0;
};

}  // namespace millrace
