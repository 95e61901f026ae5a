#pragma once

#include <deque>
#include <span>
#include <vector>

#include "core/storage/key_index.h"
#include "core/storage/named_rows.h"
#include "core/storage/row_pool.h"

namespace millrace::runtime {

// Holds a stream's rows until the watermark passes them, and gives them in the order of their
// times, and of equal times as they came. Rows with no time come out first, and at once.
class ReorderBuffer {
 public:
  // It holds the stream's columns at `sources`, which `columns` describes.
  ReorderBuffer(NamedColumns columns, std::vector<uint32_t> sources);

  void Add(const Batch& batch, const Mask& rows, std::span<const double> times);

  // A time that releases some rows, but not so many that whoever takes them must hold a great deal.
  double StepEnd() const;

  // The batches have just the columns that it holds, in their places, and last until the next call.
  std::span<const Batch> Release(double before);

  double last_released() const { return last_released_; }
  size_t size() const { return slots_.size(); }
  uint64_t MemoryBytes() const;

  // These bytes are stored.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  struct Entry {
    friend auto operator<=>(const Entry&, const Entry&) = default;

    double time;
    uint64_t ordinal;
    uint32_t slot;
  };

  uint32_t Insert(double time, uint64_t ordinal);

  NamedColumns columns_;
  std::vector<uint32_t> sources_;
  RowPool pool_;
  FreeList slots_;
  std::deque<Entry> in_order_;
  std::vector<Entry> stragglers_;  // A heap, with the earliest on top.
  double last_released_ = -kInfinity;

  Columns released_;
  std::vector<uint64_t> ordinals_;
  std::vector<Batch> batches_;
};

}  // namespace millrace::runtime
