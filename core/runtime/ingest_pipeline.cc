#include "core/runtime/ingest_pipeline.h"

#include <algorithm>
#include <utility>

#include "core/runtime/memory_budget.h"
#include "core/storage/packed_rows.h"

namespace millrace {

void WriteBatch::RemoveDuplicates(Deduplicator& deduplicator) {
  for (auto& [group, packed] : groups) {
    std::vector<uint32_t> kept;
    group.ForEachBatch([&](const Batch& batch) {
      Mask rows = Mask::All(batch.size);
      deduplicator.Apply(batch, rows);
      rows.ForEach([&](size_t row) { kept.push_back(static_cast<uint32_t>(batch.offset + row)); });
    });
    const size_t duplicates = group.rows() - kept.size();
    account.counters[Counter::kDuplicates] += duplicates;
    account.counters[Counter::kRowsIn] -= duplicates;
    if (duplicates == 0) continue;
    group = group.Gather(kept);
    packed.clear();
  }
  std::erase_if(groups, [](const RowGroup& group) { return group.rows.rows() == 0; });
}

absl::StatusOr<std::unique_ptr<IngestPipeline>> IngestPipeline::Create(const StreamSpec& spec,
                                                                       bool resumes) {
  MR_ASSIGN_OR_RETURN(Filter where, Filter::Create(spec.filters, spec.schema()));
  return std::unique_ptr<IngestPipeline>(new IngestPipeline(spec, std::move(where), resumes));
}

IngestPipeline::IngestPipeline(const StreamSpec& spec, Filter where, bool resumes)
    : spec_(spec),
      where_(std::move(where)),
      framer_(spec.decode, resumes),
      rejects_(spec.schema()),
      rows_(spec.decode, [this](const Batch& batch) { Stage(batch); }),
      decoder_(Decoder::Create(spec.decode, rows_, rejects_)),
      open_group_(spec.schema().types()) {
  for (const Type type : spec.schema().types()) writers_.emplace_back(type);
}

absl::Status IngestPipeline::Add(std::string_view bytes, Splitter::Edge edge, double now) {
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  return Decode(framer_.Split(bytes.size(), edge, morsels_), bytes.size(), now);
}

absl::Status IngestPipeline::AddMessage(std::string_view message, double now) {
  const auto end = static_cast<uint32_t>(message.size() + 1);
  *std::ranges::copy(message, framer_.Reserve(end)).out = '\n';
  return Decode(framer_.SplitMessages({&end, 1}, morsels_), message.size(), now);
}

absl::Status IngestPipeline::Skip(std::string_view bytes, Splitter::Edge edge) {
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  absl::Status split = framer_.Split(bytes.size(), edge, morsels_);
  for (const Morsel& morsel : std::exchange(morsels_, {})) {
    if (morsel.kind == Morsel::Kind::kDictionary) decoder_->Decode(morsel);
  }
  framer_.TakeDroppedBytes();
  return split;
}

absl::Status IngestPipeline::Decode(absl::Status split, size_t bytes, double now) {
  for (const Morsel& morsel : morsels_) DecodeMorsel(morsel, now, *decoder_, rejects_);
  morsels_.clear();
  staged_.account.counters[Counter::kBytesIn] += bytes;
  staged_.account.counters[Counter::kDroppedBytes] += framer_.TakeDroppedBytes();
  split.Update(where_.fault());
  return split;
}

void IngestPipeline::Stage(const Batch& batch) {
  const Mask rows = where_.Apply(batch, Mask::All(batch.size));
  staged_.account.counters[Counter::kRowsIn] += rows.Count();
  staged_.account.counters[Counter::kFiltered] += batch.size - rows.Count();
  for (size_t i = 0; i < writers_.size(); ++i)
    writers_[i].Append(batch.column(i), batch.size, rows, *open_group_.columns[i]);

  if (open_group_.rows() >= kRowGroupRows || open_group_.MemoryBytes() >= kRowGroupBytes)
    CloseGroup();
}

void IngestPipeline::CloseGroup() {
  if (open_group_.rows() == 0) return;
  closed_bytes_ += open_group_.MemoryBytes();
  std::string packed = packs_ ? PackRows(open_group_) : "";
  staged_.groups.push_back(
      {std::exchange(open_group_, RecordBatch(spec_.schema().types())), std::move(packed)});
}

size_t IngestPipeline::step_bytes() const { return StepBytes(spec_.schema().size()); }

size_t IngestPipeline::staged_bytes() const {
  return closed_bytes_ + (open_group_.rows() > 0 ? open_group_.MemoryBytes() : 0);
}

WriteBatch IngestPipeline::Take() {
  rows_.Flush();
  CloseGroup();
  staged_.account.counters[Counter::kBatches] = 1;
  staged_.account.CountFaults(rejects_);
  rejects_.Reset();
  closed_bytes_ = 0;
  return std::exchange(staged_, {});
}

}  // namespace millrace
