// Holds the rows that a reading can still need: all, the leading ones, or those of recent times. It
// gathers what comes, and sorts out the rest whenever they have doubled.

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "core/execution/live/gathered_rows.h"
#include "core/execution/live/live_operator.h"
#include "core/execution/live/newest_windows.h"
#include "core/execution/live/sliding_range.h"
#include "core/execution/operators/rank_screen.h"
#include "core/execution/operators/sort.h"

namespace millrace {
namespace {

// Those that it gives, and then any others that it sorts by.
std::vector<uint32_t> ColumnsToHold(const LogicalSort& sort) {
  std::vector<uint32_t> columns = sort.columns;
  for (const SortKey& key : sort.keys) {
    if (std::ranges::count(columns, key.column) == 0) columns.push_back(key.column);
  }
  return columns;
}

class RowHolder final : public LiveOperator {
 public:
  RowHolder(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        sort_(*plan.As<LogicalSort>()),
        sources_(ColumnsToHold(sort_)),
        keys_(sort_.keys),
        held_(ColumnsOfInput(0, sources_), sources_),
        previewed_(ColumnsOfInput(0, sources_), sources_),
        listed_(context.keep_windows),
        range_(upkeep().sliding, context) {
    for (SortKey& key : keys_)
      key.column =
          static_cast<uint32_t>(std::ranges::find(sources_, key.column) - sources_.begin());
    keys_.push_back({held_.ordinal_column()});
    const size_t partition_keys = upkeep().partition_keys;
    if (partition_keys == 0 || partition_keys == sort_.keys.size()) return;
    std::vector<uint32_t> partition(partition_keys);
    std::ranges::transform(std::span(sort_.keys).first(partition_keys), partition.begin(),
                           &SortKey::column);
    screen_.emplace(std::move(partition), sort_.keys[partition_keys], sort_.limit);
  }

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    const Mask wanted = Screen(batch, rows);
    if (context_.previews) return previewed_.Append(batch, wanted);
    held_.Append(batch, wanted);
    if (upkeep().kind != Upkeep::Kind::kAllRows && held_.size() > (2 * trimmed_size_) + kBatchRows)
      Trim();
  }

  Snapshot Read(LiveReading& reading) override {
    if (upkeep().kind == Upkeep::Kind::kTopRows && held_.size() > trimmed_size_) Trim();
    RecordBatch rows = held_.rows();
    if (previewed_.size() > 0) {
      rows = previewed_.Take();
      rows.Append(held_.rows());
    }
    const SortKey by_ordinal{held_.ordinal_column()};
    std::vector<uint32_t> shown = SortRows(rows, {&by_ordinal, 1});
    if (upkeep().kind == Upkeep::Kind::kSlidingRows) {
      const SliceRange range = range_.Read(reading);
      std::erase_if(shown, [&](uint32_t row) {
        const int64_t slice = range_.SliceOf(TimesOf(rows)[row]);
        return slice < range.first || slice > range.last;
      });
    } else {
      reading.asks_from = -kInfinity;
    }
    if (upkeep().kind == Upkeep::Kind::kRowsOfWindows) {
      NewestWindows listed = listed_;
      for (const double time : TimesOf(rows).first(rows.rows() - held_.size())) listed.Admit(time);
      reading.cut_at = std::max(reading.cut_at, listed.cutoff());
      std::erase_if(shown, [&](uint32_t row) { return TimesOf(rows)[row] < listed.cutoff(); });
    }
    rows.columns.resize(sort_.columns.size());
    return Snapshot::Of(rows.GatherSharingLabels(shown));
  }

  uint64_t MemoryBytes() const override {
    return held_.rows().MemoryBytes() + listed_.MemoryBytes() +
           (screen_ ? screen_->MemoryBytes() : 0);
  }

  std::string_view state_tag() const override {
    constexpr std::string_view kTags[] = {"all rows", "top rows", "rows of windows",
                                          "sliding rows"};
    return kTags[static_cast<size_t>(upkeep().kind) - static_cast<size_t>(Upkeep::Kind::kAllRows)];
  }

  void Save(WireWriter& out) const override { Save(held_, out); }

  void TakeShare(WireWriter& out) override {
    if (upkeep().kind != Upkeep::Kind::kAllRows && held_.size() > trimmed_size_) Trim();
    Save(out);
    Save(previewed_, out);
    previewed_.Take();
  }

  void Load(WireReader& in) override {
    listed_.Load(in);
    range_.Load(in);
    held_.Load(in);
    if (upkeep().kind != Upkeep::Kind::kRowsOfWindows) return;
    for (const double time : TimesOf(held_.rows())) listed_.Admit(time);
  }

 private:
  void Save(const GatheredRows& rows, WireWriter& out) const {
    listed_.Save(out);
    range_.Save(out);
    rows.Save(out);
  }

  std::span<const double> TimesOf(const RecordBatch& rows) const {
    return rows.columns[keys_[0].column]->numbers;
  }

  // Leaves out what is quickly known not to be needed.
  Mask Screen(const Batch& batch, const Mask& rows) {
    if (sort_.keys.empty()) return rows;
    const SortKey& key = sort_.keys[0];
    Mask wanted;
    if (upkeep().kind == Upkeep::Kind::kSlidingRows) {
      range_.Sort(batch.numbers(key.column), rows,
                  [&](int64_t /*slice*/, const Mask& same) { wanted |= same; });
      return wanted;
    }
    if (upkeep().kind == Upkeep::Kind::kRowsOfWindows && !context_.previews) {
      const std::span<const double> times = batch.numbers(key.column);
      rows.ForEach([&](size_t row) {
        if (listed_.Admit(times[row])) wanted.Add(row);
      });
      return wanted;
    }
    if (screen_ && !context_.previews) return screen_->Pass(batch, rows);
    if (IsMissing(worst_)) return rows;
    return rows & Compare(key.descending ? Comparison::kGreaterOrEqual : Comparison::kLessOrEqual,
                          batch.numbers(key.column), worst_);
  }

  // Rows stay in the order that they came in, which is the quickest to copy and to sort again.
  void Trim() {
    const std::vector<bool> is_needed =
        upkeep().kind == Upkeep::Kind::kTopRows ? FindLeadingRows() : FindRecentRows();
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < is_needed.size(); ++row) {
      if (is_needed[row]) kept.push_back(row);
    }
    held_.Keep(kept);
    trimmed_size_ = kept.size();
  }

  std::vector<bool> FindRecentRows() {
    const bool slides = upkeep().kind == Upkeep::Kind::kSlidingRows;
    const int64_t first = slides ? range_.FirstKept() : 0;
    std::vector<bool> is_recent;
    for (const double time : TimesOf(held_.rows()))
      is_recent.push_back(slides ? range_.SliceOf(time) >= first : time >= listed_.cutoff());
    return is_recent;
  }

  std::vector<bool> FindLeadingRows() {
    const RecordBatch& rows = held_.rows();
    const size_t partitions = upkeep().partition_keys;
    const size_t tied = upkeep().tied_keys;
    std::vector<Vector> parts;
    parts.reserve(partitions + tied);
    for (const SortKey& key : std::span(keys_).first(partitions + tied))
      parts.push_back(rows.columns[key.column]->From(0));
    const auto are_alike = [&](size_t count, uint32_t a, uint32_t b) {
      return std::ranges::all_of(std::span(parts).first(count), [=](const Vector& part) {
        return CompareRows(part, a, b, {}) == 0;
      });
    };

    std::vector<bool> leads(rows.rows());
    std::optional<uint32_t> last;  // That leads.
    uint64_t taken = 0;
    for (const uint32_t row : SortRows(rows, keys_, parts.empty() ? sort_.limit : kNoLimit)) {
      if (last && !are_alike(partitions, row, *last)) taken = 0;
      if (taken++ < sort_.limit || (tied > 0 && last && are_alike(parts.size(), row, *last))) {
        leads[row] = true;
        last = row;
      }
    }
    const Column& first = *rows.columns[keys_[0].column];
    if (partitions == 0 && taken >= sort_.limit && last && first.is_float() &&
        !keys_[0].nulls_first)
      worst_ = first.numbers[*last];
    return leads;
  }

  const LogicalSort& sort_;
  std::vector<uint32_t> sources_;
  std::vector<SortKey> keys_;  // Over the columns held.
  GatheredRows held_;
  GatheredRows previewed_;
  size_t trimmed_size_ = 0;
  double worst_ = kMissing;  // No row that is worse than this by the first key can lead.
  std::optional<RankScreen> screen_;
  NewestWindows listed_;
  SlidingRange range_;
};

}  // namespace

LiveOperatorPtr CreateRowHolder(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<RowHolder>(plan, context);
}

}  // namespace millrace
