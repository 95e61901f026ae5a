// A join of two streams whose times lie within an interval of each other. Each side holds its rows
// for as long as the other can still bring a match, and a pair comes out with its later row.

#include <algorithm>
#include <deque>
#include <utility>

#include "core/execution/live/live_join.h"

namespace millrace {
namespace {

// The rows of one side, by key and in the order of their times.
class JoinSide {
 public:
  struct Row {
    double time = 0;
    uint64_t ordinal = 0;
    uint32_t key = KeyIndex::kAbsent;  // If it can match nothing.
    bool has_matched = false;
  };

  explicit JoinSide(NamedColumns columns)
      : columns_(std::move(columns)), pool_(TypesOf(columns_)) {}

  // Gives its slot. One with no key is not held, and must be freed.
  uint32_t Add(Row row, std::optional<std::string_view> key) {
    const uint32_t slot = slots_.Take();
    rows_.resize(slots_.bound());
    rows_[slot] = row;
    if (!key) return slot;
    rows_[slot].key = index_.FindOrAdd(*key);
    by_key_.resize(index_.numbers().bound());
    by_key_[rows_[slot].key].slots.push_back(slot);
    by_time_.push_back(slot);
    return slot;
  }
  void Free(uint32_t slot) { slots_.Give(slot); }

  std::span<const uint32_t> Find(std::string_view key, Bounds times) const {
    const uint32_t number = index_.Find(key);
    if (number == KeyIndex::kAbsent) return {};
    const auto slots = std::span(by_key_[number].slots).subspan(by_key_[number].first);
    const auto time_of = [&](uint32_t slot) { return rows_[slot].time; };
    const auto first = std::ranges::lower_bound(slots, times.min, {}, time_of);
    return {first, std::ranges::upper_bound(first, slots.end(), times.max, {}, time_of)};
  }

  // Gives their slots, which must be freed.
  std::vector<uint32_t> TakeBefore(double time) {
    std::vector<uint32_t> taken;
    for (; !by_time_.empty() && rows_[by_time_.front()].time < time; by_time_.pop_front()) {
      const uint32_t key = rows_[taken.emplace_back(by_time_.front())].key;
      auto& [slots, first] = by_key_[key];
      if (2 * ++first < slots.size()) continue;
      slots = {slots.begin() + static_cast<ptrdiff_t>(std::exchange(first, 0)), slots.end()};
      if (slots.empty()) index_.Erase(key);
    }
    return taken;
  }

  Row& row(uint32_t slot) { return rows_[slot]; }
  RowPool& pool() { return pool_; }
  std::vector<uint32_t> held() const { return {by_time_.begin(), by_time_.end()}; }

  uint64_t MemoryBytes() const {
    return pool_.MemoryBytes() + index_.MemoryBytes() + (by_key_.capacity() * sizeof(Run)) +
           (rows_.capacity() * (sizeof(Row) + (3 * sizeof(uint32_t))));
  }

  void Save(std::span<const Type> key_types, WireWriter& out) const {
    std::vector<std::string_view> keys;
    out.PutSize(by_time_.size());
    for (const uint32_t slot : by_time_) {
      out.Put(rows_[slot].time);
      out.Put(rows_[slot].ordinal);
      out.Put<uint8_t>(rows_[slot].has_matched);
      keys.push_back(index_.key(rows_[slot].key));
    }
    SaveKeys(key_types, keys, out);
    SaveNamedRows(columns_, pool_.Copy(held()), out);
  }

  void Load(std::span<const Type> key_types, WireReader& in) {
    std::vector<Row> rows;
    for (size_t left = in.GetSize(); left > 0 && in.ok(); --left)
      rows.push_back({in.Get<double>(), in.Get<uint64_t>(), KeyIndex::kAbsent, in.Get<bool>()});
    const std::vector<std::string> keys = LoadKeys(in, key_types, rows.size());
    const RecordBatch values = LoadNamedRows(in, columns_, rows.size());
    if (!in.ok()) return;
    RowPool::Moves moves;
    for (size_t i = 0; i < rows.size(); ++i) moves.Add(i, Add(rows[i], keys[i]));
    for (size_t i = 0; i < columns_.size(); ++i) pool_.Write(i, values.columns[i]->From(0), moves);
  }

 private:
  // Those before `first` have gone.
  struct Run {
    std::vector<uint32_t> slots;
    size_t first = 0;
  };

  NamedColumns columns_;
  RowPool pool_;
  FreeList slots_;
  std::vector<Row> rows_;
  KeyIndex index_;
  std::vector<Run> by_key_;
  std::deque<uint32_t> by_time_;
};

class IntervalJoin final : public LiveJoin {
 public:
  IntervalJoin(const LogicalPlan& plan, LiveContext& context)
      : LiveJoin(plan, context),
        sides_{JoinSide(ColumnsOfInput(kLeft, join_.left_columns)),
               JoinSide(ColumnsOfInput(kRight, join_.right_columns))} {}

  void Add(size_t side, const Batch& batch, const Mask& rows) override {
    const std::span<const double> times = TimesOf(side, batch);
    BatchKeys& keys = keys_[side];
    const Mask usable = keys.Evaluate(batch, rows) & Present(times);
    RowPool::Moves moves;
    rows.ForEach([&](size_t row) {
      moves.Add(row,
                sides_[side].Add({times[row], batch.OrdinalAt(row)},
                                 usable.Has(row) ? std::optional(keys.At(row)) : std::nullopt));
    });
    sides_[side].pool().Write(batch, side == kLeft ? join_.left_columns : join_.right_columns,
                              moves);

    const auto [least, most] = upkeep().interval;
    const Bounds reach = side == kLeft ? Bounds{least, most} : Bounds{-most, -least};
    std::vector<uint32_t> hopeless;
    for (size_t i = 0; i < moves.rows.size() && context_.evaluation.fault.ok(); ++i) {
      const uint32_t row = moves.rows[i];
      if (!usable.Has(row)) {
        hopeless.push_back(moves.slots[i]);
        continue;
      }
      for (const uint32_t other :
           sides_[1 - side].Find(keys.At(row), {times[row] + reach.min, times[row] + reach.max})) {
        pairs_[side].push_back(moves.slots[i]);
        pairs_[1 - side].push_back(other);
        if (pairs_[side].size() == kBatchRows) EmitPairs();
      }
    }
    EmitPairs();
    Dismiss(side, hopeless);
  }

  void Advance(double watermark) override {
    Dismiss(kLeft, sides_[kLeft].TakeBefore(watermark - upkeep().interval.max));
    Dismiss(kRight, sides_[kRight].TakeBefore(watermark + upkeep().interval.min));
  }

  void Preview() override {
    if (join_.gives_unmatched_left()) EmitUnmatched(sides_[kLeft].held());
  }

  uint64_t MemoryBytes() const override {
    return sides_[kLeft].MemoryBytes() + sides_[kRight].MemoryBytes();
  }

  std::string_view state_tag() const override { return "interval"; }

  void Save(WireWriter& out) const override {
    for (const size_t side : {kLeft, kRight}) sides_[side].Save(keys_[side].types(), out);
  }

  void Load(WireReader& in) override {
    for (const size_t side : {kLeft, kRight}) sides_[side].Load(keys_[side].types(), in);
  }

 private:
  void Dismiss(size_t side, std::span<const uint32_t> slots) {
    if (side == kLeft && join_.gives_unmatched_left()) EmitUnmatched(slots);
    for (const uint32_t slot : slots) sides_[side].Free(slot);
  }

  void EmitUnmatched(std::span<const uint32_t> slots) {
    for (const uint32_t slot : slots) {
      if (sides_[kLeft].row(slot).has_matched) continue;
      pairs_[kLeft].push_back(slot);
      pairs_[kRight].push_back(RowPool::kNullSlot);
      if (pairs_[kLeft].size() == kBatchRows) EmitPairs();
    }
    EmitPairs();
  }

  // Either all of them have a right row or none has.
  void EmitPairs() {
    const std::array pairs = std::exchange(pairs_, {});
    if (pairs[kLeft].empty()) return;
    Columns columns = sides_[kLeft].pool().Gather(pairs[kLeft]).columns;
    std::ranges::move(sides_[kRight].pool().Gather(pairs[kRight]).columns,
                      std::back_inserter(columns));
    std::vector<uint64_t> ordinals;
    ordinals.reserve(pairs[kLeft].size());
    for (const uint32_t slot : pairs[kLeft]) ordinals.push_back(sides_[kLeft].row(slot).ordinal);
    const Batch batch{.columns = &columns, .size = ordinals.size(), .ordinals = ordinals.data()};
    Mask rows = Mask::All(batch.size);
    if (pairs[kRight][0] != RowPool::kNullSlot) {
      rows = Select(batch, rows);
      rows.ForEach([&](size_t pair) { sides_[kLeft].row(pairs[kLeft][pair]).has_matched = true; });
    }
    Emit(batch, rows);
  }

  std::array<JoinSide, 2> sides_;
  std::array<std::vector<uint32_t>, 2> pairs_;  // Their slots on each side.
};

}  // namespace

LiveOperatorPtr CreateIntervalJoin(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<IntervalJoin>(plan, context);
}

}  // namespace millrace
