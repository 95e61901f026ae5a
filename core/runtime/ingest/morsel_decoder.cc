#include "core/runtime/ingest/morsel_decoder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace millrace {

MorselDecoder::MorselDecoder(StreamSpecPtr spec, Options options, Sink sink)
    : spec_(std::move(spec)),
      options_(options),
      sink_(std::move(sink)),
      filter_(spec_->where),
      rejects_(spec_->schema()),
      rows_(spec_->decode, [this](const Batch& batch) { Deliver(batch); }),
      is_seen_(rows_.columns()) {
  if (options.ignores_unmatched) rejects_.IgnoreUnmatched();
  if (spec_->where) rejects_.HoldBadValues(rows_);
  for (uint32_t i = 0; i < rows_.columns(); ++i) {
    const ColumnWatch& watch = spec_->revision.columns[i].watch;
    if (watch.reach == ColumnWatch::Reach::kNone) continue;
    rows_.Observe(i, watchers_.emplace_back(i, watch, rows_, rejects_),
                  watch.reach == ColumnWatch::Reach::kEvery);
  }
  decoder_ = Decoder::Create(spec_->decode, rows_, rejects_);
  if (!spec_->keys.merges) return;
  rows_.TrackNulls();
  decoder_->UseGeneralPathOnly();
}

void MorselDecoder::SplitOffSample(std::vector<Morsel>& morsels) const {
  constexpr size_t kSampleBytes = 16 * kKiB;
  const auto take_head = spec_->decode.format->take_head;
  const auto first = std::ranges::find(morsels, Morsel::Kind::kRecords, &Morsel::kind);
  if (take_head == nullptr || first == morsels.end() || first->text.size() < 2 * kSampleBytes)
    return;
  if (std::optional<Morsel> head = take_head(*first, kSampleBytes))
    morsels.insert(first, *std::move(head));
}

std::optional<Survey> MorselDecoder::Decode(const Morsel& morsel, Attempt& attempt) {
  if (morsel.kind != Morsel::Kind::kRecords) {
    DecodeMorsel(morsel, *decoder_, rejects_);
    return std::nullopt;
  }
  // What is rejected of this morsel may have to be taken back.
  if (!rejects_.empty()) KeepRejects();
  attempt_ = &attempt;
  earlier_rows_ = rows_.row();
  rows_seen_ = 0;
  if (spec_->revision.surveys_first_rows && !attempt.is_surveyed) {
    rows_.NoteNovelty();
  } else {
    DecodeMorsel(morsel, *decoder_, rejects_);
  }
  const bool is_novel = rows_.has_novelty() && !attempt.is_surveyed;
  if (is_novel) rejects_.Reset();
  if (is_novel || rows_seen_ < attempt.rows_done) Flush();
  attempt_ = nullptr;
  rows_.TakeNovelty();
  if (!is_novel) {
    LookForUnseen(morsel);
    return std::nullopt;
  }
  rejects_.Reset();
  attempt.is_surveyed = true;
  return Survey::OfValues(spec_->decode, spec_->revision, morsel);
}

void MorselDecoder::Deliver(const Batch& batch) {
  Mask rows = Mask::All(batch.size);
  if (attempt_ != nullptr) {
    const size_t earlier = std::exchange(earlier_rows_, 0);
    const size_t done = std::min<uint64_t>(batch.size - earlier, attempt_->rows_done - rows_seen_);
    if (rows_.has_novelty() && !attempt_->is_surveyed) {
      rows = Mask::All(earlier);
    } else {
      rows ^= Mask::Range(earlier, earlier + done);
      rows_seen_ += batch.size - earlier;
      attempt_->rows_done = std::max(attempt_->rows_done, rows_seen_);
    }
  }
  const Mask passed = filter_.Select(batch, rows);
  rejects_.Settle([&](size_t row, size_t column) { return filter_.MayPass(batch, row, column); });
  Measure(batch, rows, passed);
  const Mask& kept = options_.keeps_filtered ? rows : passed;
  metrics_.counters[Counter::kFiltered] += rows.Count() - kept.Count();
  rows_.MarkNulls();
  if (!kept.Empty()) sink_(batch, kept);
}

void MorselDecoder::Measure(const Batch& batch, const Mask& rows, const Mask& passed) {
  Coverage& coverage = metrics_.coverage;
  coverage.records += rows.Count();
  coverage.columns.resize(rows_.columns());
  for (size_t i = 0; i < rows_.columns(); ++i) {
    const bool is_text = rows_.cell(i).labels != nullptr;  // Which is never unreadable.
    if (is_text && is_seen_[i]) continue;
    const Mask present = rows & batch.column(i).Present(batch.size);
    if (present.Empty()) continue;
    if (!is_seen_[i]) is_seen_[i] = coverage.columns[i].was_seen = true;
    if (!is_text) coverage.columns[i].values += (passed & present).Count();
  }
}

void MorselDecoder::KeepRejects() {
  if (spec_->where) Flush();
  StreamMetrics kept;
  kept.counters[Counter::kUnmatched] = rejects_.unmatched();
  kept.counters[Counter::kSkippedLines] = rejects_.skipped_lines();
  kept.counters[Counter::kShortRows] = rejects_.short_rows();
  kept.counters[Counter::kFiltered] = rejects_.ruled_out();
  kept.counters[Counter::kBadLines] = rejects_.bad_lines();
  kept.counters[Counter::kPlainLines] = rejects_.plain_lines();
  kept.coverage.bad_records = rejects_.bad_lines() - rejects_.plain_lines();
  std::span<const uint64_t> bad_values = rejects_.bad_values();
  while (!bad_values.empty() && bad_values.back() == 0)
    bad_values = bad_values.first(bad_values.size() - 1);
  kept.bad_values.assign(bad_values.begin(), bad_values.end());
  for (const uint64_t count : bad_values) kept.coverage.columns.push_back({count > 0, 0, count});
  for (Sample& sample : rejects_.TakeSamples()) kept.samples.push_back(std::move(sample));
  std::ranges::copy_if(kept.samples, std::back_inserter(kept.coverage.examples),
                       [&](const Sample& sample) {
                         return !sample.column.empty() || kept.coverage.bad_records > 0;
                       });
  // Where lines are counted the first samples are wanted, and Add() keeps the last.
  if (!kept.samples.empty() && kept.samples.front().line != 0)
    kept.samples.resize(std::min(kept.samples.size(), kMaxSamples - metrics_.samples.size()));
  for (std::string& record : rejects_.TakeUnmatched()) {
    if (unmatched_.size() < kMaxSamples) unmatched_.push_back(std::move(record));
  }
  metrics_.Add(kept);
  rejects_.Reset();
}

// Finding a morsel's fields is slow, so it is done ever more rarely.
void MorselDecoder::LookForUnseen(const Morsel& morsel) {
  if (!std::has_single_bit(++morsels_) || std::ranges::count(is_seen_, false) == 0) return;
  Flush();
  if (std::ranges::count(is_seen_, false) == 0) return;
  Coverage found;
  const Survey survey = Survey::OfFields(spec_->decode, morsel);
  for (const ColumnGuess& field : survey.fields()) found.fields.push_back(field.name);
  metrics_.coverage.Add(found);
}

StreamMetrics MorselDecoder::TakeMetrics() {
  if (!rejects_.empty()) KeepRejects();
  return std::exchange(metrics_, {});
}

absl::Status MorselDecoder::TakeFault() {
  absl::Status fault = rejects_.TakeFault();
  fault.Update(filter_.TakeFault());
  return fault;
}

std::vector<std::string> MorselDecoder::TakeUnmatched() {
  if (!rejects_.empty()) KeepRejects();
  return std::exchange(unmatched_, {});
}

}  // namespace millrace
