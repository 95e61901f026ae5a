#include "core/runtime/ingest/ingest_pipeline.h"

#include <algorithm>
#include <utility>

#include "core/runtime/memory_budget.h"
#include "core/storage/packed_rows.h"

namespace millrace {

void WriteBatch::RemoveDuplicates(std::span<const size_t> key_columns, Deduplicator& deduplicator) {
  for (auto& [group, packed] : groups) {
    std::vector<uint32_t> kept;
    group.ForEachBatch([&](const Batch& batch) {
      const Mask rows =
          Mask::All(batch.size) ^ deduplicator.FindDuplicates(EncodeDedupKeys(batch, key_columns));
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

IngestPipeline::IngestPipeline(const StreamSpec& spec, bool resumes)
    : spec_(spec),
      framer_(spec.decode, resumes),
      decoder_(spec, [this](const Batch& batch, const Mask& rows) { Stage(batch, rows); }),
      open_group_(spec.schema().types()) {
  for (const Type type : spec.schema().types()) writers_.emplace_back(type);
}

absl::Status IngestPipeline::Add(std::string_view bytes, Splitter::Edge edge) {
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  return Decode(framer_.Split(bytes.size(), edge, morsels_), bytes.size());
}

absl::Status IngestPipeline::AddMessage(std::string_view message) {
  const auto end = static_cast<uint32_t>(message.size() + 1);
  *std::ranges::copy(message, framer_.Reserve(end)).out = '\n';
  return Decode(framer_.SplitMessages({&end, 1}, morsels_), message.size());
}

absl::Status IngestPipeline::Skip(std::string_view bytes, Splitter::Edge edge) {
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  absl::Status split = framer_.Split(bytes.size(), edge, morsels_);
  decoder_.DecodeDictionaries(std::exchange(morsels_, {}));
  framer_.TakeDroppedBytes();
  return split;
}

absl::Status IngestPipeline::Decode(absl::Status split, size_t bytes) {
  decoder_.Decode(morsels_);
  morsels_.clear();
  staged_.account.counters[Counter::kBytesIn] += bytes;
  staged_.account.counters[Counter::kDroppedBytes] += framer_.TakeDroppedBytes();
  // A fault in the condition must show before the rows are taken.
  if (spec_.where) decoder_.Flush();
  split.Update(decoder_.TakeFault());
  return split;
}

void IngestPipeline::Stage(const Batch& batch, const Mask& rows) {
  staged_.account.counters[Counter::kRowsIn] += rows.Count();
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
  decoder_.Flush();
  CloseGroup();
  staged_.account.Add(decoder_.TakeMetrics());
  closed_bytes_ = 0;
  return std::exchange(staged_, {});
}

}  // namespace millrace
