#include "core/storage/keyed_table.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/vector/row_key.h"

namespace millrace {
namespace {

constexpr uint8_t kKeyedTableFormat = 1;

// A row with no version has the lowest.
Int128 VersionAt(const Vector& versions, size_t row) {
  if (!versions.Has(row)) return std::numeric_limits<Int128>::min();
  return versions.is_float() ? OrderedBits(versions.numbers[row]) : versions.IntegerAt(row);
}

}  // namespace

KeyedTable::KeyedTable(NamedColumns columns, Rules rules, const Retention& retention)
    : columns_(std::move(columns)),
      rules_(std::move(rules)),
      retention_(retention),
      pool_(TypesOf(columns_)),
      entries_(1) {}

uint32_t KeyedTable::SlotFor(std::string_view key) {
  const uint32_t slot = index_.FindOrAdd(key);
  if (slot >= entries_.size()) entries_.resize(slot + 1);
  return slot;
}

void KeyedTable::Set(uint32_t slot, State state) {
  Entry& entry = entries_[slot];
  size_ += (state == State::kLive) - (entry.state == State::kLive);
  tombstone_count_ += (state == State::kTombstone) - (entry.state == State::kTombstone);
  key_revision_ += entry.state != state;
  entry.state = state;
  entry.write = ++revision_;
  entry.time = time_;
  if (state == State::kFree) return index_.Erase(slot);
  (state == State::kLive ? live_ : tombstones_).push_back({entry.write, slot});
}

// `log` must have one that is current.
uint32_t KeyedTable::Oldest(Log& log) {
  while (!IsCurrent(log.front())) log.pop_front();
  return log.front().slot;
}

void KeyedTable::Write(const Writes& writes) {
  const Batch& batch = writes.batch;
  std::vector<Vector> parts;
  parts.reserve(rules_.key.size());
  for (const uint32_t column : rules_.key) parts.push_back(batch.column(column));
  const Vector versions = rules_.version ? batch.column(*rules_.version) : Vector();
  RowKeyEncoder encoder;
  Mask fresh;
  moves_.Clear();
  for (size_t row = 0; row < batch.size; ++row) {
    if (writes.times != nullptr) Expire(writes.times[row]);
    const uint32_t slot = SlotFor(encoder.Encode(parts, row));
    Entry& entry = entries_[slot];
    if (rules_.version) {
      const Int128 version = VersionAt(versions, row);
      if (entry.state != State::kFree && version < entry.version) continue;
      entry.version = version;
    }
    if (writes.deletes.Has(row)) {
      Set(slot, rules_.version ? State::kTombstone : State::kFree);
      while (tombstone_count_ > std::max(kLeastTombstones, size_))
        Set(Oldest(tombstones_), State::kFree);
      continue;
    }
    if (entry.state != State::kLive) fresh.Add(row);
    Set(slot, State::kLive);
    moves_.Add(row, slot);
    if (size_ > retention_.rows.value_or(UINT64_MAX)) Set(Oldest(live_), State::kFree);
  }
  WriteColumns(writes, fresh);
  Trim();
}

void KeyedTable::WriteColumns(const Writes& writes, const Mask& fresh) {
  RowPool::Moves given;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Vector values = writes.batch.column(column);
    const bool is_key = std::ranges::count(rules_.key, column) > 0;
    if (is_key || rules_.merges) {
      const Mask wanted =
          is_key ? fresh : fresh | values.Present(writes.batch.size) | writes.cleared[column];
      given.Clear();
      for (size_t i = 0; i < moves_.rows.size(); ++i) {
        if (wanted.Has(moves_.rows[i])) given.Add(moves_.rows[i], moves_.slots[i]);
      }
    }
    pool_.Write(column, values, is_key || rules_.merges ? given : moves_);
  }
}

void KeyedTable::Trim() {
  for (Log* log : {&live_, &tombstones_}) {
    if (log->size() > 2 * (size_ + tombstone_count_) + kBatchRows)
      std::erase_if(*log, [&](const Logged& logged) { return !IsCurrent(logged); });
  }
  if (index_.numbers().is_sparse()) Rebuild(columns_);
}

void KeyedTable::Expire(double time) {
  // Rows that came before any time at all leave with the first that had one.
  if (time_ == -kInfinity && time > time_) {
    for (Entry& entry : entries_) entry.time = time;
  }
  time_ = std::max(time_, time);
  while (size_ > 0 && time_ > -kInfinity && entries_[Oldest(live_)].time + *retention_.ms <= time_)
    Set(Oldest(live_), State::kFree);
}

double KeyedTable::NextExpiry() const {
  if (!retention_.ms) return kInfinity;
  const auto oldest =
      std::ranges::find_if(live_, [&](const auto& each) { return IsCurrent(each); });
  return oldest == live_.end() ? kInfinity : entries_[oldest->slot].time + *retention_.ms;
}

std::vector<uint32_t> KeyedTable::SlotsOf(const Log& log) const {
  std::vector<uint32_t> slots;
  for (const Logged& logged : log) {
    if (IsCurrent(logged)) slots.push_back(logged.slot);
  }
  return slots;
}

// What comes next may start its versions again, so these leave no tombstones.
void KeyedTable::Delete(std::span<const uint32_t> rows) {
  const std::vector<uint32_t> slots = SlotsOf(live_);
  for (const uint32_t row : rows) Set(slots[row], State::kFree);
  if (size_ == 0) {
    for (const uint32_t slot : SlotsOf(tombstones_)) Set(slot, State::kFree);
  }
  Trim();
}

void KeyedTable::Find(std::span<const Vector> key, const Mask& rows, Finder& finder,
                      uint32_t* slots) const {
  RowKeyEncoder encoder;
  const auto find = [&](size_t row) { return index_.Find(encoder.Encode(key, row)); };
  if (std::exchange(finder.revision, key_revision_) != key_revision_) {
    finder.of_labels.Reset();
    finder.dense.reset();
    finder.sought = 0;
  }
  if (key.size() != 1 || key[0].physical == PhysicalType::kInt128) {
    rows.ForEach([&](size_t row) { slots[row] = find(row); });
  } else if (!key[0].is_string()) {
    FindNumeric(key[0], rows, finder, slots);
  } else {
    uint32_t* const known = finder.of_labels.Blank(key[0].labels);
    rows.ForEach([&](size_t row) {
      uint32_t& after = known[key[0].codes[row]];
      if (after == 0) after = find(row) + 1;
      slots[row] = after - 1;
    });
  }
  if (tombstone_count_ == 0) return;
  rows.ForEach([&](size_t row) {
    if (entries_[slots[row]].state != State::kLive) slots[row] = RowPool::kNullSlot;
  });
}

// An index is made only once the keys have stood for as many rows as it costs.
void KeyedTable::FindNumeric(const Vector& key, const Mask& rows, Finder& finder,
                             uint32_t* slots) const {
  const uint64_t before = std::exchange(finder.sought, finder.sought + rows.Count());
  if (before <= size_ && finder.sought > size_)
    finder.dense = DenseIndex::Create(pool_.column(rules_.key.front()), SlotsOf(live_));
  finder.dense ? finder.dense->Find(key, rows, slots) : index_.FindNumeric(key, rows, slots);
}

Snapshot KeyedTable::TakeSnapshot() const { return Snapshot::Of(pool_.Gather(SlotsOf(live_))); }

uint64_t KeyedTable::MemoryBytes() const {
  return index_.MemoryBytes() + pool_.MemoryBytes() + (entries_.capacity() * sizeof(Entry)) +
         ((live_.size() + tombstones_.size()) * sizeof(Logged));
}

void KeyedTable::SetColumns(NamedColumns columns) {
  if (TypesOf(columns) != TypesOf(columns_)) Rebuild(std::move(columns));
}

void KeyedTable::Rebuild(NamedColumns columns) {
  WireWriter out;
  Save(out);
  const std::string saved = std::move(out).Take();
  KeyedTable rebuilt(std::move(columns), rules_, retention_);
  rebuilt.revision_ = revision_;
  rebuilt.key_revision_ = key_revision_ + 1;
  *this = std::move(rebuilt);
  WireReader in(saved);
  Load(in);
}

// The format and the time. Then the rows, and the tombstones' keys: for each a u32 count, those,
// and the version and time of every one.
void KeyedTable::Save(WireWriter& out) const {
  out.Put(kKeyedTableFormat);
  out.Put(time_);
  for (const Log* log : {&live_, &tombstones_}) {
    const std::vector<uint32_t> slots = SlotsOf(*log);
    out.PutSize(slots.size());
    if (log == &live_) {
      SaveNamedRows(columns_, pool_.Copy(slots), out);
    } else {
      NamedColumns key_columns;
      for (const uint32_t column : rules_.key) key_columns.push_back(columns_[column]);
      const RecordBatch keys(TypesOf(key_columns));
      for (const uint32_t slot : slots) DecodeRowKey(index_.key(slot), keys.columns);
      SaveNamedRows(key_columns, keys, out);
    }
    for (const uint32_t slot : slots) {
      out.Put(entries_[slot].version);
      out.Put(entries_[slot].time);
    }
  }
}

void KeyedTable::Load(WireReader& in) {
  in.Require(in.Get<uint8_t>() == kKeyedTableFormat);
  time_ = in.Get<double>();
  for (const State state : {State::kLive, State::kTombstone}) {
    const size_t count = in.GetSize();
    const RecordBatch rows = LoadNamedRows(in, columns_, count);
    std::vector<Vector> parts;
    parts.reserve(rules_.key.size());
    for (const uint32_t column : rules_.key) parts.push_back(rows.columns[column]->From(0));
    RowKeyEncoder encoder;
    RowPool::Moves moves;
    for (size_t row = 0; row < rows.rows(); ++row) {
      const uint32_t slot = SlotFor(encoder.Encode(parts, row));
      const auto version = in.Get<Int128>();
      const auto time = in.Get<double>();
      if (state == State::kTombstone && entries_[slot].state == State::kLive) continue;
      Set(slot, state);
      entries_[slot].version = version;
      entries_[slot].time = time;
      moves.Add(row, slot);
    }
    for (size_t i = 0; i < columns_.size(); ++i) pool_.Write(i, rows.columns[i]->From(0), moves);
  }
  while (size_ > retention_.rows.value_or(UINT64_MAX)) Set(Oldest(live_), State::kFree);
}

}  // namespace millrace
