#include "core/execution/operators/aggregate_query.h"

#include <utility>

#include "core/execution/operators/aggregation.h"

namespace millrace {
namespace {

class AggregateQuery final : public Query {
 public:
  AggregateQuery(std::unique_ptr<Aggregation> plan, Aggregation::Shape shape)
      : plan_(std::move(plan)),
        shape_(std::move(shape)),
        groups_(plan_->MakeGroups()),
        direct_(plan_->MakeDirectGroups()) {}

  size_t MemoryBytes() const override { return groups_.MemoryBytes(); }

  absl::StatusOr<Result> Finish(std::span<const std::string_view> partials) override {
    AggregateHashTable merged = plan_->MakeGroups();
    for (const std::string_view partial : partials) {
      AggregateHashTable part = plan_->MakeGroups();
      MR_RETURN_IF_ERROR(ReadPartial(partial, [&](WireReader& in) { part.Load(in); }));
      if (partials.size() == 1 && part.size() > 0) {
        merged = std::move(part);
      } else {
        merged.Merge(part);
      }
    }
    if (!plan_->keyed() && merged.size() == 0) {
      merged.FindOrAdd("");
      merged.FitStates();
    }
    const Totals totals{&merged};
    return plan_->Finish({&totals, 1}, shape_);
  }

 private:
  void AddFiltered(const Batch& batch, const Mask& rows) override {
    plan_->SetBatch(batch, kMissing);
    if (direct_ != nullptr && plan_->Fold(rows, *direct_)) return;
    EndDirectGroups();
    plan_->Fold(rows, groups_, [](std::string_view /*key*/) { return true; });
  }

  void EndDirectGroups() {
    if (direct_ != nullptr) std::exchange(direct_, nullptr)->MoveInto(groups_);
  }

  absl::Status SaveAndReset(WireWriter& out) override {
    EndDirectGroups();
    direct_ = plan_->MakeDirectGroups();
    std::exchange(groups_, plan_->MakeGroups()).Save(out);
    plan_->ChangeGroups();
    return plan_->environment().fault;
  }

  std::unique_ptr<Aggregation> plan_;
  Aggregation::Shape shape_;
  AggregateHashTable groups_;
  std::unique_ptr<DirectGroups> direct_;  // While there are any, `groups_` is empty.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Query>> CreateAggregateQuery(Options& options, const Schema& schema,
                                                            std::optional<size_t> time_column) {
  AggregationSpec spec = AggregationSpec::Read(options);
  spec.time_column = time_column;
  const ShapeSpec shape_spec = ShapeSpec::Read(options);
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Aggregation> plan, Aggregation::Create(spec, schema));
  MR_ASSIGN_OR_RETURN(Aggregation::Shape shape, plan->MakeShape(shape_spec, plan->environment()));
  return std::make_unique<AggregateQuery>(std::move(plan), std::move(shape));
}

}  // namespace millrace
