#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/execution/expression/evaluator.h"
#include "core/formats/common/decoder.h"
#include "core/runtime/stream_metrics.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// The first steps of every row, which any thread can take: decoding, and the stream's `where`.
class MorselDecoder {
 public:
  // `passed` are the rows that meet the condition, and are never none.
  using Sink = std::function<void(const Batch& batch, const Mask& passed)>;

  // `spec` must outlive this.
  MorselDecoder(const StreamSpec& spec, Sink sink);
  MorselDecoder(const MorselDecoder&) = delete;

  // Rows reach the sink as they fill a batch, and the rest at Flush().
  void Decode(std::span<const Morsel> morsels);
  void Flush() { rows_.Flush(); }

  // For input that gives no rows. Later frames will still need its labels.
  void DecodeDictionaries(std::span<const Morsel> morsels);

  // Each gives what has come up since it was last called.
  StreamMetrics TakeMetrics();
  absl::Status TakeFault() { return std::exchange(context_.fault, {}); }

  RowBuilder& rows() { return rows_; }
  RejectLog& rejects() { return rejects_; }
  Decoder& decoder() { return *decoder_; }

 private:
  void Filter(const Batch& batch);

  Sink sink_;
  EvaluationContext context_;
  EvaluatorPtr where_;
  RejectLog rejects_;
  RowBuilder rows_;
  std::unique_ptr<Decoder> decoder_;
  uint64_t filtered_ = 0;
};

}  // namespace millrace
