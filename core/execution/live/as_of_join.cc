// An ASOF join. In each step of the watermark the right rows come first, so a left row never waits.

#include <algorithm>
#include <numeric>

#include "core/execution/live/live_join.h"

namespace millrace {
namespace {

class AsOfJoin final : public LiveJoin {
 public:
  AsOfJoin(const LogicalPlan& plan, LiveContext& context)
      : LiveJoin(plan, context),
        is_strict_(join_.bounds[0].comparison == Comparison::kGreater),
        columns_(ColumnsOfInput(kRight, join_.right_columns)),
        pool_(TypesOf(columns_)) {}

  void Add(size_t side, const Batch& batch, const Mask& rows) override {
    const std::span<const double> times = TimesOf(side, batch);
    const Mask usable = keys_[side].Evaluate(batch, rows) & Present(times);
    side == kRight ? Hold(batch, usable, times) : Match(batch, rows, usable, times);
  }

  // A key's last row is all that is needed, and with > the one before.
  void Advance(double /*watermark*/) override {
    const size_t needed = is_strict_ ? 2 : 1;
    for (const uint32_t key : std::exchange(grown_, {})) {
      Versions& versions = versions_[key];
      if (versions.size() <= needed) continue;
      const auto first = versions.end() - static_cast<ptrdiff_t>(needed);
      for (const Version& old : std::span(versions.begin(), first)) slots_.Give(old.slot);
      versions.erase(versions.begin(), first);
      if (versions.capacity() > 64) versions.shrink_to_fit();
    }
  }

  uint64_t MemoryBytes() const override {
    return pool_.MemoryBytes() + index_.MemoryBytes() + (versions_.capacity() * sizeof(Versions)) +
           (slots_.bound() * 2 * sizeof(Version));
  }

  std::string_view state_tag() const override { return "as of"; }

  void Save(WireWriter& out) const override {
    std::vector<std::string_view> keys;
    std::vector<uint32_t> counts;
    std::vector<double> times;
    std::vector<uint32_t> slots;
    for (uint32_t key = 1; key < versions_.size(); ++key) {
      keys.push_back(index_.key(key));
      counts.push_back(static_cast<uint32_t>(versions_[key].size()));
      for (const auto& [time, slot] : versions_[key]) {
        times.push_back(time);
        slots.push_back(slot);
      }
    }
    out.Put(matched_until_);
    out.PutVector(counts);
    out.PutVector(times);
    SaveKeys(keys_[kRight].types(), keys, out);
    SaveNamedRows(columns_, pool_.Copy(slots), out);
  }

  void Load(WireReader& in) override {
    matched_until_ = in.Get<double>();
    const std::vector<uint32_t> counts = in.GetVector<uint32_t>();
    const std::vector<double> times = in.GetVector<double>();
    const std::vector<std::string> keys = LoadKeys(in, keys_[kRight].types(), counts.size());
    const RecordBatch rows = LoadNamedRows(in, columns_, times.size());
    in.Require(std::reduce(counts.begin(), counts.end(), size_t{0}) == times.size());
    if (!in.ok()) return;
    RowPool::Moves moves;
    for (size_t i = 0; i < keys.size(); ++i) {
      for (uint32_t left = counts[i]; left > 0; --left)
        moves.Add(moves.rows.size(), SlotFor(keys[i], times[moves.rows.size()]));
    }
    for (size_t i = 0; i < columns_.size(); ++i) pool_.Write(i, rows.columns[i]->From(0), moves);
  }

 private:
  struct Version {
    double time;
    uint32_t slot;
  };
  using Versions = std::vector<Version>;  // Their times rise.

  // Of rows with one time, the last stands.
  uint32_t SlotFor(std::string_view bytes, double time) {
    const uint32_t key = index_.FindOrAdd(bytes);
    if (key >= versions_.size()) versions_.resize(key + 1);
    Versions& versions = versions_[key];
    if (versions.empty() || versions.back().time != time) {
      if (versions.size() == (is_strict_ ? 2 : 1)) grown_.push_back(key);
      versions.push_back({time, slots_.Take()});
    }
    return versions.back().slot;
  }

  // After a silence a row can come at the very time of left rows that have been matched.
  void Hold(const Batch& batch, const Mask& rows, std::span<const double> times) {
    const Mask timely =
        rows & Compare(is_strict_ ? Comparison::kGreaterOrEqual : Comparison::kGreater, times,
                       matched_until_);
    context_.left_out.late += (rows ^ timely).Count();
    moves_.Clear();
    timely.ForEach(
        [&](size_t row) { moves_.Add(row, SlotFor(keys_[kRight].At(row), times[row])); });
    pool_.Write(batch, join_.right_columns, moves_);
  }

  void Match(const Batch& batch, const Mask& rows, const Mask& usable,
             std::span<const double> times) {
    std::vector<uint32_t> slots(batch.size, RowPool::kNullSlot);
    Mask found;
    usable.ForEach([&](size_t row) {
      matched_until_ = times[row];
      const uint32_t key = index_.Find(keys_[kLeft].At(row));
      if (key == KeyIndex::kAbsent) return;
      const Versions& versions = versions_[key];
      const auto later = std::ranges::partition_point(versions, [&](const Version& each) {
        return is_strict_ ? each.time < times[row] : each.time <= times[row];
      });
      if (later == versions.begin()) return;
      slots[row] = std::prev(later)->slot;
      found.Add(row);
    });
    EmitBeside(batch, rows, found, pool_.Gather(slots).columns);
  }

  bool is_strict_;
  NamedColumns columns_;
  RowPool pool_;
  FreeList slots_;
  KeyIndex index_;
  std::vector<Versions> versions_;  // By key.
  std::vector<uint32_t> grown_;     // The keys that have more than they will need.
  double matched_until_ = -kInfinity;
  RowPool::Moves moves_;
};

}  // namespace

LiveOperatorPtr CreateAsOfJoin(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<AsOfJoin>(plan, context);
}

}  // namespace millrace
