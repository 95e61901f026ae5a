#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/formats/common/decoder.h"
#include "core/formats/common/inference/column_watcher.h"
#include "core/runtime/ingest/row_filter.h"
#include "core/runtime/stream_metrics.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// The first steps of every row, which any thread can take: decoding, and the stream's `where`. It
// serves one revision of the stream's columns, and stops at a morsel that may call for another.
class MorselDecoder {
 public:
  // `passed` are the rows that meet the condition, and are never none.
  using Sink = std::function<void(const Batch& batch, const Mask& passed)>;

  struct Options {
    bool ignores_unmatched = false;  // To the host they are ordinary rows.
    // The host applies `where` later. Here it only says whose bad values count.
    bool keeps_filtered = false;
  };

  // How far one morsel has come, over the decoders that it takes.
  struct Attempt {
    uint64_t rows_done = 0;
    bool is_surveyed = false;
  };

  MorselDecoder(StreamSpecPtr spec, Options options, Sink sink);
  MorselDecoder(const MorselDecoder&) = delete;

  // For the first input. Surveying is some thirty times slower than decoding, and a few records
  // mostly settle the columns, so this gives those a morsel of their own.
  void SplitOffSample(std::vector<Morsel>& morsels) const;

  // Rows reach the sink as they fill a batch, and the rest at Flush().
  //
  // If the morsel has something that the columns do not provide for, it gives the morsel's survey,
  // and has flushed. The morsel must then be given again with the same `attempt`, to a decoder of
  // the revision that follows from that survey.
  std::optional<Survey> Decode(const Morsel& morsel, Attempt& attempt);
  void Flush() { rows_.Flush(); }

  // Each gives what has come up since it was last called.
  StreamMetrics TakeMetrics();
  absl::Status TakeFault();
  std::vector<std::string> TakeUnmatched();

  const StreamSpec& spec() const { return *spec_; }
  RowBuilder& rows() { return rows_; }
  Decoder& decoder() { return *decoder_; }

 private:
  void Deliver(const Batch& batch);
  void Measure(const Batch& batch, const Mask& rows, const Mask& passed);
  void KeepRejects();
  void LookForUnseen(const Morsel& morsel);

  StreamSpecPtr spec_;
  Options options_;
  Sink sink_;
  RowFilter filter_;
  RejectLog rejects_;
  RowBuilder rows_;
  std::deque<ColumnWatcher> watchers_;
  std::unique_ptr<Decoder> decoder_;

  Attempt* attempt_ = nullptr;  // Of the morsel in hand.
  size_t earlier_rows_ = 0;     // Those at the start of the batch that are of earlier morsels.
  uint64_t rows_seen_ = 0;      // Of the morsel in hand, by this decoder.

  StreamMetrics metrics_;
  std::vector<std::string> unmatched_;
  std::vector<bool> is_seen_;  // Whether each column has had a value.
  uint64_t morsels_ = 0;
};

}  // namespace millrace
