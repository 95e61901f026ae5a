#include "core/runtime/ingest/morsel_decoder.h"

#include <utility>

namespace millrace {

MorselDecoder::MorselDecoder(const StreamSpec& spec, Sink sink)
    : sink_(std::move(sink)),
      where_(spec.where ? Evaluator::Create(*spec.where, context_) : nullptr),
      rejects_(spec.schema()),
      rows_(spec.decode, [this](const Batch& batch) { Filter(batch); }),
      decoder_(Decoder::Create(spec.decode, rows_, rejects_)) {}

void MorselDecoder::Decode(std::span<const Morsel> morsels) {
  for (const Morsel& morsel : morsels) DecodeMorsel(morsel, *decoder_, rejects_);
}

void MorselDecoder::DecodeDictionaries(std::span<const Morsel> morsels) {
  for (const Morsel& morsel : morsels) {
    if (morsel.kind == Morsel::Kind::kDictionary) decoder_->Decode(morsel);
  }
}

void MorselDecoder::Filter(const Batch& batch) {
  Mask passed = Mask::All(batch.size);
  if (where_ != nullptr) {
    passed = where_->Select(batch, passed);
    filtered_ += batch.size - passed.Count();
  }
  if (!passed.Empty()) sink_(batch, passed);
}

StreamMetrics MorselDecoder::TakeMetrics() {
  StreamMetrics metrics;
  metrics.counters[Counter::kBatches] = 1;
  metrics.counters[Counter::kFiltered] = std::exchange(filtered_, 0);
  metrics.counters[Counter::kUnmatched] = rejects_.unmatched();
  metrics.counters[Counter::kSkippedLines] = rejects_.skipped_lines();
  metrics.counters[Counter::kBadLines] = rejects_.bad_lines();
  metrics.counters[Counter::kPlainLines] = rejects_.plain_lines();
  metrics.counters[Counter::kShortRows] = rejects_.short_rows();
  std::span<const uint64_t> bad_values = rejects_.bad_values();
  while (!bad_values.empty() && bad_values.back() == 0)
    bad_values = bad_values.first(bad_values.size() - 1);
  metrics.bad_values.assign(bad_values.begin(), bad_values.end());
  for (Sample& sample : rejects_.TakeSamples()) metrics.samples.push_back(std::move(sample));
  rejects_.Reset();
  return metrics;
}

}  // namespace millrace
