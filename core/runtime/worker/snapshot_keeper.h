#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/execution/operators/derive.h"
#include "core/runtime/messages.h"

namespace millrace::runtime {

// One worker's snapshots. Their memory is that of the columns which they derived, and of the blocks
// which their streams no longer keep.
class SnapshotKeeper {
 public:
  // `rows` are of `table`, a stream or another snapshot. Step() then makes it, and replies
  // with `info`.
  void Begin(Id snapshot, Id table, const TakeSnapshot& take, Snapshot rows, ResultInfo info);

  // For a result that another query is to read at once.
  void Adopt(Id snapshot, Snapshot rows) { kept_[snapshot].rows = std::move(rows); }

  bool busy() const { return !unmade_.empty(); }

  // Works on the oldest that is unmade. Its columns may take `room` more, and `max_bytes` in all.
  // Gives its reply, if it has been made or has failed.
  std::optional<Reply> Step(uint64_t room, uint64_t max_bytes);

  // Null unless it is made.
  const Snapshot* Find(Id snapshot) const;
  void Erase(Id snapshot);

  // `begin_of` gives the ordinal from which a stream still keeps its blocks, or the greatest there
  // is for any other id.
  uint64_t MemoryBytes(absl::FunctionRef<uint64_t(Id)> begin_of) const;

 private:
  // A stream's block, by its first ordinal, or all the columns that a snapshot derived.
  using PartKey = std::pair<Id, uint64_t>;

  struct Part {
    uint64_t end_ordinal = 0;
    uint64_t bytes = 0;
    size_t holders = 0;
  };

  struct Kept {
    Snapshot rows;
    std::vector<PartKey> parts;
    ResultInfo info;
  };

  Part& Hold(PartKey key, Kept& kept);
  void HoldBlocks(Id stream, const Snapshot& rows, Kept& kept);

  std::map<Id, Kept> kept_;
  std::map<Id, std::unique_ptr<Derivation>> unmade_;
  std::map<PartKey, Part> parts_;
};

}  // namespace millrace::runtime
