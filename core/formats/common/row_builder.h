#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/formats/common/cell.h"
#include "core/formats/common/provenance.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Gathers rows into batches. A decoder sets every cell of row() and commits it;
// a row that it gives up on is just written over.
class RowBuilder {
 public:
  using Sink = std::function<void(const Batch&)>;

  // `spec` must outlive this.
  RowBuilder(const DecodeSpec& spec, Sink sink);

  size_t row() const { return row_; }
  size_t columns() const { return cells_.size(); }
  Cell& cell(size_t column) { return cells_[column]; }

  // The rows from row() on that can be set before a commit.
  size_t room() const { return kBatchRows - row_; }

  void Commit(size_t rows = 1) {
    row_ += rows;
    if (row_ == kBatchRows) Flush();
  }

  // Hands the committed rows to the sink.
  void Flush();

  // For the sink to call if it keeps the batch's dictionaries, which are then never cleared.
  void ShareDictionaries() {
    for (LabelUse& use : label_uses_) use.is_shared = true;
  }

  // Says that the record in hand has something that the columns do not provide for: a field that is
  // none of them though the stream is gaining columns, or the first value of one. A decoder says so
  // before it commits the row, and then goes on as usual.
  void NoteNovelty() { has_novelty_ = true; }
  bool has_novelty() const { return has_novelty_; }
  bool TakeNovelty() { return std::exchange(has_novelty_, false); }

  // A decoder's general path says which cells of the record in hand were written as null.
  void NoteNull(size_t column) {
    if (marks_nulls_) nulls_.emplace_back(column, row_);
  }
  void TrackNulls() { marks_nulls_ = true; }

  // For the sink: marks those of its batch, as vector/cleared.h says.
  void MarkNulls();

  // Is that of the rows from here on. It goes to the columns that read it, where a record has no
  // field of that name. The texts must last until the next call.
  void SetProvenance(const ProvenanceValues& values);
  const ProvenanceValues& provenance() const { return provenance_; }

  // Whether any more of that than the file is wanted. A decoder may want it for itself.
  bool reads_wrappers() const { return reads_wrappers_; }
  void ReadWrappers() { reads_wrappers_ = true; }

  // Comes before any decoder is made. `observer` must outlive this.
  void Observe(size_t column, ValueObserver& observer, bool every_value);

 private:
  struct ProvenanceColumn {
    size_t column = 0;
    Provenance which = Provenance::kFile;
    bool is_only_that = false;  // Otherwise a field of that name comes first.
  };

  // Of a column's dictionary. Labels that turn out not to repeat are not looked up for a while.
  struct LabelUse {
    uint64_t rows_served = 0;
    uint64_t rows_to_rest = 0;
    bool may_rest = false;
    bool is_shared = false;
  };

  void FillProvenance();

  void RenewLabels(size_t column, size_t rows);

  RecordBatch staged_;
  std::vector<Cell> cells_;
  std::vector<LabelUse> label_uses_;
  size_t row_ = 0;
  bool has_novelty_ = false;
  bool marks_nulls_ = false;
  std::vector<std::pair<size_t, size_t>> nulls_;  // Each is a column and a row.
  std::vector<ProvenanceColumn> provenance_columns_;
  ProvenanceValues provenance_;
  size_t first_unfilled_row_ = 0;
  bool reads_wrappers_ = false;
  Sink sink_;
};

}  // namespace millrace
