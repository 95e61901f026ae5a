#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/formats/common/binary/dictionaries.h"
#include "core/runtime/ingest/deduplicator.h"
#include "core/runtime/ingest/morsel_decoder.h"
#include "core/runtime/ingest/record_framer.h"
#include "core/runtime/stream_metrics.h"
#include "core/runtime/stream_spec.h"
#include "core/vector/column_writer.h"

namespace millrace {

// Rows that are decoded and not yet stored, with the metrics of the input that they came from.
struct WriteBatch {
  struct RowGroup {
    RecordBatch rows;    // Some, with only the labels that they use.
    std::string packed;  // Those rows, if they have been packed yet.
  };

  // For a later revision of the columns than it was decoded with.
  void Conform(const StreamSpecPtr& later);

  // Sees to the metrics too.
  void RemoveDuplicates(std::span<const size_t> key_columns, Deduplicator& deduplicator);

  std::vector<RowGroup> groups;
  StreamMetrics metrics;
  StreamSpecPtr spec;
};

// A stream's columns, as its pipelines on any threads share them.
class SharedColumns {
 public:
  virtual ~SharedColumns() = default;

  virtual StreamSpecPtr Latest() const = 0;
  virtual absl::StatusOr<StreamSpecPtr> Learn(const Survey& survey) = 0;
};

// Turns one source's bytes into write batches, for a host that must write rows down before they
// count. It touches no stream, so each source can have its own thread.
class IngestPipeline {
 public:
  // `columns` must outlive this. With `resumes`, each input is a sequel to the one before.
  IngestPipeline(SharedColumns& columns, bool resumes, Splitter::Origin origin);

  // As RecordFramer::Split(). The rows before an error are staged all the same.
  absl::Status Add(std::string_view bytes, Splitter::Edge edge);
  absl::Status AddMessage(std::string_view message);
  absl::Status Add(const BrokerMessage& message);

  // For bytes that an earlier pipeline has delivered: they give no rows and count for nothing.
  absl::Status Skip(std::string_view bytes, Splitter::Edge edge);

  // The most bytes to add between looks at staged_bytes().
  size_t step_bytes() const;

  size_t staged_bytes() const;

  WriteBatch Take();

  // `now` gives the time, which a log that leaves out the year needs.
  void SetClock(double (*now)()) { now_ = now; }

  // Has each row group packed while it is still in this core's cache.
  void PackRowGroups() { packs_ = true; }

  RecordFramer& framer() { return framer_; }

 private:
  absl::Status Decode(absl::Status split, size_t bytes);
  void DecodeGathered();
  absl::Status DecodeMorsel(Morsel& morsel);
  void Adopt(StreamSpecPtr spec);
  void Stage(const Batch& batch, const Mask& rows);
  void CloseGroup();

  SharedColumns& columns_;
  StreamSpecPtr first_spec_;  // The framer's.
  RecordFramer framer_;
  Dictionaries dictionaries_;
  std::optional<MorselDecoder> decoder_;
  std::vector<Morsel> morsels_;
  std::string gathered_;  // Brokers' messages, with a line feed between.

  std::vector<ColumnWriter> writers_;
  RecordBatch open_group_;
  size_t closed_bytes_ = 0;
  double (*now_)() = [] { return kInfinity; };
  bool packs_ = false;
  bool reads_provenance_ = false;
  WriteBatch staged_;
};

}  // namespace millrace
