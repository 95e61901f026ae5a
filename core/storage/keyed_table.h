#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/storage/dense_index.h"
#include "core/storage/key_index.h"
#include "core/storage/named_rows.h"
#include "core/storage/row_pool.h"
#include "core/storage/table.h"

namespace millrace {

// The latest row for each key. What it holds follows from the order of the rows alone, however they
// were batched.
class KeyedTable {
 public:
  struct Rules {
    std::vector<uint32_t> key;
    std::optional<uint32_t> version;  // The row with the highest stands, and of equals the later.
    bool merges = false;
  };

  struct Writes {
    Batch batch;
    Mask deletes;                   // These remove their keys.
    std::span<const Mask> cleared;  // If it merges: for each column, the rows in which it is null.
    const double* times = nullptr;  // If it keeps rows by time: when each was written.
  };

  // What one caller of Find() keeps between batches.
  struct Finder {
    DictionaryCache<uint32_t> of_labels;  // The slot plus one, for a key that is one string.
    std::optional<DenseIndex> dense;      // For one that is a number, if it suits.
    uint64_t revision = 0;                // Of the keys, for which those two hold.
    uint64_t sought = 0;                  // Since that last changed.
  };

  KeyedTable(NamedColumns columns, Rules rules, const Retention& retention);

  void Write(const Writes& writes);

  // Removes the keys that had been kept long enough by `time`.
  void Expire(double time);
  double NextExpiry() const;

  // Removes some rows of the last snapshot, which must be current.
  void Delete(std::span<const uint32_t> rows);

  // For columns that have been added, and for those that had no value and now have a type.
  void SetColumns(NamedColumns columns);

  // Sets the slot in pool() of each of `rows`, which is the null slot for a key that is not there.
  // `key` has the types of the key's columns, and no null at those rows.
  void Find(std::span<const Vector> key, const Mask& rows, Finder& finder, uint32_t* slots) const;
  const RowPool& pool() const { return pool_; }

  // A copy of its rows, in the order in which they were written.
  Snapshot TakeSnapshot() const;

  size_t size() const { return size_; }
  uint64_t revision() const { return revision_; }
  uint64_t MemoryBytes() const;

  // These bytes are stored. Load() is for an empty one.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  // With versions, a key that is deleted leaves a tombstone, so that an older row cannot bring it
  // back.
  enum class State : uint8_t { kFree, kLive, kTombstone };

  struct Entry {
    Int128 version = 0;
    uint64_t write = 0;  // The number of its last.
    double time = 0;
    State state = State::kFree;
  };

  // It is stale once its slot has had another.
  struct Logged {
    uint64_t write;
    uint32_t slot;
  };
  using Log = std::deque<Logged>;

  bool IsCurrent(const Logged& logged) const { return entries_[logged.slot].write == logged.write; }
  std::vector<uint32_t> SlotsOf(const Log& log) const;
  uint32_t Oldest(Log& log);
  uint32_t SlotFor(std::string_view key);
  void Set(uint32_t slot, State state);
  void FindNumeric(const Vector& key, const Mask& rows, Finder& finder, uint32_t* slots) const;
  void Trim();
  void WriteColumns(const Writes& writes, const Mask& fresh);
  void Rebuild(NamedColumns columns);

  NamedColumns columns_;
  Rules rules_;
  Retention retention_;
  KeyIndex index_;  // A key's number is its slot.
  RowPool pool_;
  std::vector<Entry> entries_;
  Log live_;
  Log tombstones_;
  size_t size_ = 0;
  size_t tombstone_count_ = 0;
  uint64_t revision_ = 0;
  uint64_t key_revision_ = 0;  // Rises whenever a key comes, goes or gets another slot.
  double time_ = -kInfinity;
  RowPool::Moves moves_;
};

}  // namespace millrace
