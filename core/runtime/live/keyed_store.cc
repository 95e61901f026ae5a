#include "core/runtime/live/keyed_store.h"

#include <array>
#include <utility>

#include "core/base/failure.h"

namespace millrace::runtime {

KeyedStore::KeyedStore(StreamSpecPtr spec)
    : table_(FieldsOf(spec->schema()), spec->keys, spec->keyed_retention),
      clock_(spec->NewAgreedTime()) {
  Revise(std::move(spec));
}

void KeyedStore::Revise(StreamSpecPtr spec) {
  deletes_ = spec->deletes ? Evaluator::Create(*spec->deletes, context_) : nullptr;
  table_.SetColumns(FieldsOf(spec->schema()));
  spec_ = std::move(spec);
}

absl::Status KeyedStore::Write(const Batch& batch, std::span<const Mask> cleared, double arrival) {
  KeyedTable::Writes writes{.batch = batch, .cleared = cleared};
  if (deletes_ != nullptr) writes.deletes = deletes_->Select(batch, Mask::All(batch.size));
  const absl::Status fault = std::exchange(context_.fault, {});
  if (!fault.ok()) writes.deletes = {};

  std::array<double, kBatchRows> times;  // NOLINT(*-member-init): it is filled if it is used.
  if (spec_->keyed_retention.ms) {
    writes.times = times.data();
    if (const std::optional<size_t> column = spec_->time_column) {
      clock_.Observe(batch.numbers(*column), arrival, spec_->Horizon(*column, arrival),
                     times.data());
    } else {
      times.fill(arrival);
    }
  }
  table_.Write(writes);
  rows_in_ += batch.size;
  return Within("'deleteWhen'", fault);
}

absl::StatusOr<uint64_t> KeyedStore::Delete(const FilterSpec& filter) {
  MR_ASSIGN_OR_RETURN(const BoundExpression condition, spec_->BindDeletion(filter));
  EvaluationContext context;
  const EvaluatorPtr evaluator = Evaluator::Create(condition, context);
  std::vector<uint32_t> rows;
  const Snapshot present = table_.TakeSnapshot();
  for (const auto& block : present.blocks) {
    for (size_t first = 0; first < block->rows; first += kBatchRows) {
      const Batch batch{&block->columns, first, std::min(kBatchRows, block->rows - first)};
      evaluator->Select(batch, Mask::All(batch.size)).ForEach([&](size_t row) {
        rows.push_back(static_cast<uint32_t>(first + row));
      });
    }
  }
  MR_RETURN_IF_ERROR(context.fault);
  table_.Delete(rows);
  return rows.size();
}

void KeyedStore::Tick(double now) {
  if (goes_by_arrival()) table_.Expire(now);
}

std::string KeyedStore::Save() const {
  WireWriter out;
  table_.Save(out);
  clock_.Save(out);
  return std::move(out).Take();
}

absl::Status KeyedStore::Restore(std::string_view saved) {
  WireReader in(saved);
  table_.Load(in);
  clock_.Load(in);
  rows_in_ = table_.size();
  if (in.ok() && in.done()) return absl::OkStatus();
  return BadInput("the rows that were saved do not suit the stream's columns");
}

}  // namespace millrace::runtime
