#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/execution/operators/filter.h"
#include "core/formats/common/decoder.h"
#include "core/runtime/deduplicator.h"
#include "core/runtime/record_framer.h"
#include "core/runtime/stream_metrics.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// Rows that are decoded and not yet stored, with the account of the input that they came from.
struct Delivery {
  struct Parcel {
    Frame rows;          // Some, with only the labels that they use.
    std::string packed;  // Those rows, if they have been packed yet.
  };

  // Sees to the account too.
  void RemoveDuplicates(Deduplicator& deduplicator);

  std::vector<Parcel> parcels;
  Account account;
};

// Turns one source's bytes into deliveries, for a host that must write rows down before they
// count. It touches no stream, so each source can have its own thread.
class Intake {
 public:
  // `spec` must outlive the result. With `resumes`, each input is a sequel to the one before.
  static absl::StatusOr<std::unique_ptr<Intake>> Create(const StreamSpec& spec, bool resumes);

  // As Inlet::Split(). The rows before an error are staged all the same.
  absl::Status Add(std::string_view bytes, Splitter::Edge edge, double now);
  absl::Status AddMessage(std::string_view message, double now);

  // For bytes that an earlier intake has delivered: they give no rows and count for nothing.
  absl::Status Skip(std::string_view bytes, Splitter::Edge edge);

  // The most bytes to add between looks at staged_bytes().
  size_t step_bytes() const;

  size_t staged_bytes() const;

  Delivery Take();

  // Has each parcel packed while it is still in this core's cache.
  void PackParcels() { packs_ = true; }

  Inlet& inlet() { return inlet_; }

 private:
  Intake(const StreamSpec& spec, Filter where, bool resumes);

  absl::Status Decode(absl::Status split, size_t bytes, double now);
  void Stage(const Batch& batch);
  void CloseParcel();

  const StreamSpec& spec_;
  Filter where_;
  Inlet inlet_;
  Tally tally_;
  RowBuilder rows_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<Piece> pieces_;

  std::vector<ColumnWriter> writers_;
  Frame open_parcel_;
  size_t closed_bytes_ = 0;
  bool packs_ = false;
  Delivery staged_;
};

}  // namespace millrace
