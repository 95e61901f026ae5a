#include "core/execution/operators/hash_aggregate.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/hash.h"
#include "core/base/padded_buffer.h"
#include "core/execution/operators/aggregator.h"

namespace millrace {
namespace {

class HashAggregate final : public Sink {
 public:
  HashAggregate(const LogicalPlan& plan, EvaluationContext& context)
      : types_(plan.types),
        hop_(std::get<LogicalAggregate>(plan.op).hop),
        context_(context),
        aggregator_(std::get<LogicalAggregate>(plan.op), context),
        groups_(aggregator_.MakeTable()),
        direct_(aggregator_.MakeDirectGroups()) {}

  void Add(const Batch& batch, const Mask& rows) override {
    aggregator_.SetBatch(batch, rows);
    if (direct_ != nullptr && aggregator_.Fold(rows, *direct_)) return;
    EndDirectGroups();
    aggregator_.Fold(rows, groups_, KeySet::AdmitAll);
  }

  size_t MemoryBytes() const override { return groups_.MemoryBytes(); }

  std::vector<std::string> TakePartials(size_t parts) override {
    AggregateHashTable groups = TakeGroups();
    groups.keys().DropIndex();
    std::vector<std::vector<uint32_t>> members(parts);
    for (uint32_t group = 0; group < groups.size(); ++group)
      members[parts == 1 ? 0 : PartOfHash(HashText(groups.key(group)), parts)].push_back(group);
    std::vector<std::string> partials;
    for (const std::vector<uint32_t>& chosen : members) {
      WireWriter out;
      out.Reserve(groups.MemoryBytes() / parts);  // To grow would need room for two copies.
      groups.Save(chosen, out);
      partials.push_back(std::move(out).Take());
    }
    return partials;
  }

  absl::Status Merge(std::span<const std::string> partials) override {
    for (const std::string& partial : partials) {
      AggregateHashTable part = aggregator_.MakeTable();
      WireReader in(partial);
      groups_.size() == 0 ? part.Restore(in, StateLayout::kTagged) : part.Load(in);
      MR_RETURN_IF_ERROR(CheckPartialWasRead(in));
      groups_.size() == 0 ? void(groups_ = std::move(part)) : groups_.Merge(part);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RecordBatch> Finish(ResultInfo& /*info*/) override {
    AggregateHashTable groups = TakeGroups();
    if (!aggregator_.keyed()) groups.EnsureOneGroup();
    groups.keys().DropIndex();
    MR_RETURN_IF_ERROR(context_.CheckSize(LeastBytesOfRows(groups.size(), types_)));
    RecordBatch rows(types_);
    MR_RETURN_IF_ERROR(aggregator_.Read(groups, kMissing, rows.columns));
    return rows;
  }

 private:
  struct Passes {
    int64_t first = 0;
    int64_t end = 0;
    int64_t step = 1;
  };

  void EndDirectGroups() {
    if (direct_ != nullptr) std::exchange(direct_, nullptr)->MoveInto(groups_);
  }

  AggregateHashTable TakeGroups() {
    EndDirectGroups();
    aggregator_.ChangeTable();
    AggregateHashTable groups = std::exchange(groups_, aggregator_.MakeTable());
    // What is merged afterwards is in windows already.
    const std::optional<LogicalAggregate::Hop> hop = std::exchange(hop_, std::nullopt);
    return hop ? IntoWindows(groups, *hop) : std::move(groups);
  }

  // Pass n merges every slice into the window that starts n slides before its own. A long window is
  // made mostly of short ones, so that the passes are only about twice the root of its slides.
  AggregateHashTable IntoWindows(const AggregateHashTable& slices, LogicalAggregate::Hop hop) {
    constexpr int64_t kSlidesOfLongWindow = 64;
    const auto slides = static_cast<int64_t>(hop.size / hop.slide);
    AggregateHashTable windows = aggregator_.MakeTable();
    int64_t done = 0;
    if (slides >= kSlidesOfLongWindow) {
      const auto stride = static_cast<int64_t>(std::sqrt(slides));
      AggregateHashTable short_windows = aggregator_.MakeTable();
      MergePasses(slices, hop, {0, stride}, short_windows);
      done = slides - (slides % stride);
      MergePasses(short_windows, hop, {0, done, stride}, windows);
    }
    MergePasses(slices, hop, {done, static_cast<int64_t>(std::ceil(hop.size / hop.slide))},
                windows);
    return windows;
  }

  void MergePasses(const AggregateHashTable& slices, LogicalAggregate::Hop hop, Passes passes,
                   AggregateHashTable& windows) {
    std::vector<uint32_t> targets(slices.size());
    PaddedBuffer moved;
    std::vector<std::string_view> keys(slices.size());
    for (uint32_t group = 0; group < slices.size(); ++group) moved.Append(slices.key(group));
    for (int64_t pass = passes.first; pass < passes.end && context_.fault.ok();
         pass += passes.step) {
      char* key = moved.data();
      for (uint32_t group = 0; group < slices.size(); key += slices.key(group++).size()) {
        const auto slice = LoadAs<double>(slices.key(group).data());
        const double start =
            Canonical(FloorTo(slice, hop.slide) - (static_cast<double>(pass) * hop.slide));
        std::memcpy(key, &start, sizeof(start));
        keys[group] = {key, slice < start + hop.size ? slices.key(group).size() : 0};
      }
      static_assert(KeySet::kAbsent == Accumulator::kNowhere);
      windows.keys().FindOrAdd(
          keys, [](std::string_view each) { return !each.empty(); }, targets.data());
      windows.Merge(slices, targets);
      context_.fault.Update(context_.CheckSize(windows.MemoryBytes()));
    }
  }

  std::span<const Type> types_;
  std::optional<LogicalAggregate::Hop> hop_;
  EvaluationContext& context_;
  Aggregator aggregator_;
  AggregateHashTable groups_;
  std::unique_ptr<DirectGroups> direct_;  // While there are any, `groups_` is empty.
};

}  // namespace

std::unique_ptr<Sink> CreateHashAggregate(const LogicalPlan& plan, EvaluationContext& context) {
  return std::make_unique<HashAggregate>(plan, context);
}

}  // namespace millrace
