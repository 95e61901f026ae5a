// Gives each row the value that its key has in a keyed stream at that moment.

#include "core/execution/live/live_join.h"
#include "core/execution/operators/pipeline.h"

namespace millrace {
namespace {

class LookupJoin final : public LiveJoin {
 public:
  LookupJoin(const LogicalPlan& plan, LiveContext& context)
      : LiveJoin(plan, context),
        scan_(*plan.inputs[kRight].Find<LogicalScan>()),
        table_(scan_.As<LogicalScan>()->table),
        pipeline_(plan.inputs[kRight], context.evaluation),
        found_(scan_.types),
        probe_(keys_[kRight].types()) {
    const bool is_bare = &scan_ == &plan.inputs[kRight];
    needed_ = is_bare ? join_.right_columns : context.plan.inputs[table_].columns;
  }

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    const KeyedTable& table = *context_.streams[table_].keyed;
    const Mask keyed = keys_[kLeft].Evaluate(batch, rows);
    const Mask sought = keyed & ConvertKeys(batch.size, keyed);
    slots_.assign(batch.size, RowPool::kNullSlot);
    table.Find(keys_[kLeft].parts(), sought, finder_, slots_.data());
    Mask found =
        Mask::Where(batch.size, [&](size_t row) { return slots_[row] != RowPool::kNullSlot; });

    for (const uint32_t column : needed_)
      table.pool().Gather(column, slots_, *found_.columns[column]);
    Batch right{.columns = &found_.columns, .size = batch.size};
    pipeline_.Apply(right, found);
    Columns columns;
    for (size_t i = 0; i < join_.right_columns.size(); ++i) {
      if (!found.Empty()) {
        columns.push_back((*right.columns)[join_.right_columns[i]]);
        continue;
      }
      columns.push_back(std::make_shared<Column>(plan_.types[join_.left_columns.size() + i]));
      columns.back()->Resize(batch.size);
    }
    EmitBeside(batch, rows, found, columns);
  }

 private:
  // An integer key may be compared as a wider number. Gives the rows whose values it could have.
  Mask ConvertKeys(size_t size, Mask rows) {
    for (size_t i = 0; i < probe_.columns.size(); ++i) {
      Vector& part = keys_[kLeft].parts()[i];
      Column& own = *probe_.columns[i];
      if (part.physical == own.physical) continue;
      own.Resize(0);
      for (size_t row = 0; row < size; ++row) {
        const Constant value = Constant::From(rows.Has(row) ? part.At(row) : Scalar());
        const bool fits =
            value.integer && (own.physical != PhysicalType::kInt64 || FitsInt64(*value.integer));
        own.Push(fits ? Scalar{value.number, std::nullopt, value.integer} : Scalar());
      }
      part = own.From(0);
      rows &= part.Present(size);
    }
    return rows;
  }

  const LogicalPlan& scan_;
  uint32_t table_;
  Pipeline pipeline_;
  std::vector<uint32_t> needed_;
  RecordBatch found_;
  RecordBatch probe_;
  KeyedTable::Finder finder_;
  std::vector<uint32_t> slots_;
};

}  // namespace

LiveOperatorPtr CreateLookupJoin(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<LookupJoin>(plan, context);
}

}  // namespace millrace
