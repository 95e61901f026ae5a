#include "core/runtime/ingest/ingest_pipeline.h"

#include <algorithm>
#include <utility>

#include "core/runtime/memory_budget.h"
#include "core/storage/packed_rows.h"

namespace millrace {

void WriteBatch::Conform(const StreamSpecPtr& later) {
  const StreamSpecPtr earlier = std::exchange(spec, later);
  if (earlier == nullptr || earlier->schema().types() == later->schema().types()) return;
  for (auto& [rows, packed] : groups) {
    rows.Conform(later->schema().types());
    packed.clear();
  }
}

void WriteBatch::RemoveDuplicates(std::span<const size_t> key_columns, Deduplicator& deduplicator) {
  for (auto& [group, packed] : groups) {
    std::vector<uint32_t> kept;
    group.ForEachBatch([&](const Batch& batch) {
      const Mask rows =
          Mask::All(batch.size) ^ deduplicator.FindDuplicates(EncodeDedupKeys(batch, key_columns));
      rows.ForEach([&](size_t row) { kept.push_back(static_cast<uint32_t>(batch.offset + row)); });
    });
    const size_t duplicates = group.rows() - kept.size();
    metrics.counters[Counter::kDuplicates] += duplicates;
    metrics.counters[Counter::kRowsIn] -= duplicates;
    if (duplicates == 0) continue;
    group = group.Gather(kept);
    packed.clear();
  }
  std::erase_if(groups, [](const RowGroup& group) { return group.rows.rows() == 0; });
}

IngestPipeline::IngestPipeline(SharedColumns& columns, bool resumes, Splitter::Origin origin)
    : columns_(columns),
      first_spec_(columns.Latest()),
      framer_(first_spec_->decode, resumes, origin) {
  Adopt(first_spec_);
}

void IngestPipeline::Adopt(StreamSpecPtr spec) {
  if (spec == staged_.spec) return;
  if (decoder_) {
    decoder_->Flush();
    CloseGroup();
    staged_.metrics.Add(decoder_->TakeMetrics());
  }
  staged_.Conform(spec);
  const std::vector<Type>& types = spec->schema().types();
  reads_provenance_ =
      std::ranges::any_of(spec->decode.columns, IsProvenancePath, &ColumnSpec::heading);
  open_group_ = RecordBatch(types);
  writers_ = std::vector<ColumnWriter>(types.begin(), types.end());
  decoder_.emplace(std::move(spec), MorselDecoder::Options(),
                   [this](const Batch& batch, const Mask& rows) { Stage(batch, rows); });
}

absl::Status IngestPipeline::Add(std::string_view bytes, Splitter::Edge edge) {
  DecodeGathered();
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  return Decode(framer_.Split(bytes.size(), edge, morsels_), bytes.size());
}

absl::Status IngestPipeline::AddMessage(std::string_view message) {
  const auto end = static_cast<uint32_t>(message.size() + 1);
  *std::ranges::copy(message, framer_.Reserve(end)).out = '\n';
  return Decode(framer_.SplitMessages({&end, 1}, morsels_), message.size());
}

// Small messages are decoded faster together. They may be where each line stands alone, and nothing
// in one can make others fail.
absl::Status IngestPipeline::Add(const BrokerMessage& message) {
  const StreamSpec& spec = *staged_.spec;
  if (!spec.decode.format->line_delimited || spec.is_open() || spec.where || reads_provenance_) {
    framer_.SplitBrokerMessage(message, reads_provenance_, morsels_);
    return Decode(absl::OkStatus(), message.body.size());
  }
  if (!gathered_.empty()) gathered_ += '\n';
  std::string storage;
  gathered_ += framer_.AsRecords(message.body, storage);
  staged_.metrics.counters[Counter::kBytesIn] += message.body.size();
  if (gathered_.size() >= step_bytes() / 4) DecodeGathered();
  return absl::OkStatus();
}

void IngestPipeline::DecodeGathered() {
  if (gathered_.empty()) return;
  framer_.SplitBrokerMessage({gathered_}, /*with_metadata=*/false, morsels_);
  gathered_.clear();
  Decode(absl::OkStatus(), 0).IgnoreError();
}

absl::Status IngestPipeline::Skip(std::string_view bytes, Splitter::Edge edge) {
  std::ranges::copy(bytes, framer_.Reserve(bytes.size()));
  absl::Status split = framer_.Split(bytes.size(), edge, morsels_);
  // Later frames will still need the labels.
  for (Morsel& morsel : std::exchange(morsels_, {})) {
    if (morsel.kind == Morsel::Kind::kDictionary) split.Update(DecodeMorsel(morsel));
  }
  framer_.TakeDroppedBytes();
  return split;
}

absl::Status IngestPipeline::Decode(absl::Status split, size_t bytes) {
  for (Morsel& morsel : morsels_) split.Update(DecodeMorsel(morsel));
  morsels_.clear();
  staged_.metrics.counters[Counter::kBytesIn] += bytes;
  staged_.metrics.counters[Counter::kDroppedBytes] += framer_.TakeDroppedBytes();
  // A fault in the condition must show before the rows are taken.
  if (first_spec_->where) decoder_->Flush();
  split.Update(decoder_->TakeFault());
  return split;
}

absl::Status IngestPipeline::DecodeMorsel(Morsel& morsel) {
  morsel.dictionaries = &dictionaries_;
  morsel.NoteArrival(now_());
  MorselDecoder::Attempt attempt;
  const std::optional<Survey> survey = decoder_->Decode(morsel, attempt);
  if (!survey) return absl::OkStatus();
  MR_RETURN_IF_ERROR(decoder_->TakeFault());
  MR_ASSIGN_OR_RETURN(StreamSpecPtr spec, columns_.Learn(*survey));
  Adopt(std::move(spec));
  decoder_->Decode(morsel, attempt);
  return absl::OkStatus();
}

void IngestPipeline::Stage(const Batch& batch, const Mask& rows) {
  staged_.metrics.counters[Counter::kRowsIn] += rows.Count();
  open_group_.rows_without_columns += rows.Count();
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
      {std::exchange(open_group_, RecordBatch(staged_.spec->schema().types())), std::move(packed)});
}

size_t IngestPipeline::step_bytes() const { return StepBytes(writers_.size()); }

size_t IngestPipeline::staged_bytes() const {
  return closed_bytes_ + (open_group_.rows() > 0 ? open_group_.MemoryBytes() : 0);
}

WriteBatch IngestPipeline::Take() {
  DecodeGathered();
  decoder_->Flush();
  CloseGroup();
  staged_.metrics.Add(decoder_->TakeMetrics());
  ++staged_.metrics.counters[Counter::kBatches];
  closed_bytes_ = 0;
  return std::exchange(staged_, {.spec = staged_.spec});
}

}  // namespace millrace
