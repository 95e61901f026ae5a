#pragma once

#include <cstddef>
#include <memory>

#include "core/execution/over/frame_cursor.h"

namespace millrace {

// Works out one of a LogicalOver's functions, for each row in turn.
class WindowFunction {
 public:
  // Both must outlive the result.
  static std::unique_ptr<WindowFunction> Create(const LogicalOver::Function& function,
                                                const SortedRows& sorted);

  virtual ~WindowFunction() = default;

  // Appends the row's value. Returns how many other rows it had to look at, roughly.
  virtual size_t Append(const FrameCursor& at, Column& out) = 0;

  virtual size_t MemoryBytes() const { return 0; }
};

// The part of Create() that is for Kind::kAggregate.
std::unique_ptr<WindowFunction> CreateFrameAggregate(const LogicalOver::Function& function,
                                                     const SortedRows& sorted);

}  // namespace millrace
