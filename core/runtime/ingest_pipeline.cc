#include "core/runtime/ingest_pipeline.h"

#include <algorithm>
#include <utility>

#include "core/runtime/memory_budget.h"
#include "core/storage/packed_rows.h"

namespace millrace {

void Delivery::RemoveDuplicates(Deduplicator& deduplicator) {
  for (auto& [parcel, packed] : parcels) {
    std::vector<uint32_t> kept;
    parcel.ForEachBatch([&](const Batch& batch) {
      Mask rows = Mask::All(batch.size);
      deduplicator.Apply(batch, rows);
      rows.ForEach([&](size_t row) { kept.push_back(static_cast<uint32_t>(batch.offset + row)); });
    });
    const size_t duplicates = parcel.rows() - kept.size();
    account.counters[Counter::kDuplicates] += duplicates;
    account.counters[Counter::kRowsIn] -= duplicates;
    if (duplicates == 0) continue;
    parcel = parcel.Gather(kept);
    packed.clear();
  }
  std::erase_if(parcels, [](const Parcel& parcel) { return parcel.rows.rows() == 0; });
}

absl::StatusOr<std::unique_ptr<Intake>> Intake::Create(const StreamSpec& spec, bool resumes) {
  MR_ASSIGN_OR_RETURN(Filter where, Filter::Create(spec.filters, spec.schema()));
  return std::unique_ptr<Intake>(new Intake(spec, std::move(where), resumes));
}

Intake::Intake(const StreamSpec& spec, Filter where, bool resumes)
    : spec_(spec),
      where_(std::move(where)),
      inlet_(spec.decode, resumes),
      tally_(spec.schema()),
      rows_(spec.decode, [this](const Batch& batch) { Stage(batch); }),
      decoder_(Decoder::Create(spec.decode, rows_, tally_)),
      open_parcel_(spec.schema().types()) {
  for (const Type type : spec.schema().types()) writers_.emplace_back(type);
}

absl::Status Intake::Add(std::string_view bytes, Splitter::Edge edge, double now) {
  std::ranges::copy(bytes, inlet_.Reserve(bytes.size()));
  return Decode(inlet_.Split(bytes.size(), edge, pieces_), bytes.size(), now);
}

absl::Status Intake::AddMessage(std::string_view message, double now) {
  const auto end = static_cast<uint32_t>(message.size() + 1);
  *std::ranges::copy(message, inlet_.Reserve(end)).out = '\n';
  return Decode(inlet_.SplitMessages({&end, 1}, pieces_), message.size(), now);
}

absl::Status Intake::Skip(std::string_view bytes, Splitter::Edge edge) {
  std::ranges::copy(bytes, inlet_.Reserve(bytes.size()));
  absl::Status split = inlet_.Split(bytes.size(), edge, pieces_);
  for (const Piece& piece : std::exchange(pieces_, {})) {
    if (piece.kind == Piece::Kind::kDictionary) decoder_->Decode(piece);
  }
  inlet_.TakeDroppedBytes();
  return split;
}

absl::Status Intake::Decode(absl::Status split, size_t bytes, double now) {
  for (const Piece& piece : pieces_) DecodePiece(piece, now, *decoder_, tally_);
  pieces_.clear();
  staged_.account.counters[Counter::kBytesIn] += bytes;
  staged_.account.counters[Counter::kDroppedBytes] += inlet_.TakeDroppedBytes();
  split.Update(where_.fault());
  return split;
}

void Intake::Stage(const Batch& batch) {
  const Mask rows = where_.Apply(batch, Mask::All(batch.size));
  staged_.account.counters[Counter::kRowsIn] += rows.Count();
  staged_.account.counters[Counter::kFiltered] += batch.size - rows.Count();
  for (size_t i = 0; i < writers_.size(); ++i)
    writers_[i].Append(batch.column(i), batch.size, rows, *open_parcel_.columns[i]);

  if (open_parcel_.rows() >= kParcelRows || open_parcel_.MemoryBytes() >= kParcelBytes)
    CloseParcel();
}

void Intake::CloseParcel() {
  if (open_parcel_.rows() == 0) return;
  closed_bytes_ += open_parcel_.MemoryBytes();
  std::string packed = packs_ ? PackRows(open_parcel_) : "";
  staged_.parcels.push_back(
      {std::exchange(open_parcel_, Frame(spec_.schema().types())), std::move(packed)});
}

size_t Intake::step_bytes() const { return StepBytes(spec_.schema().size()); }

size_t Intake::staged_bytes() const {
  return closed_bytes_ + (open_parcel_.rows() > 0 ? open_parcel_.MemoryBytes() : 0);
}

Delivery Intake::Take() {
  rows_.Flush();
  CloseParcel();
  staged_.account.counters[Counter::kBatches] = 1;
  staged_.account.CountFaults(tally_);
  tally_.Reset();
  closed_bytes_ = 0;
  return std::exchange(staged_, {});
}

}  // namespace millrace
