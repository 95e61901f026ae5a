#include "core/formats/common/row_builder.h"

#include <algorithm>
#include <utility>

#include "core/vector/cleared.h"

namespace millrace {
namespace {

// No rows are kept here, but every cache of labels downstream lasts as long as
// they do. So they are replaced as those of a table this long would be.
constexpr uint64_t kNotionalRowsKept = 512 * kKiB;

bool RepeatsForEachElement(const ColumnSpec& column, const DecodeSpec& spec) {
  return !column.paths.empty() && column.paths.front().level < spec.rows.size();
}

}  // namespace

RowBuilder::RowBuilder(const DecodeSpec& spec, Sink sink)
    : staged_(spec.schema.types()), rows_served_(spec.columns.size()), sink_(std::move(sink)) {
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    Column& column = *staged_.columns[i];
    column.Resize(kBatchRows);
    cells_.push_back(Cell::Create(spec.columns[i], column));
    cells_.back().interns |= RepeatsForEachElement(spec.columns[i], spec);

    if (!IsProvenancePath(spec.columns[i].heading)) continue;
    const auto which = static_cast<Provenance>(
        std::ranges::find(kProvenancePaths, spec.columns[i].heading) - kProvenancePaths.begin());
    provenance_columns_.push_back({i, which, spec.columns[i].reads_provenance});
    reads_wrappers_ |= which != Provenance::kFile;
  }
}

void RowBuilder::Observe(size_t column, ValueObserver& observer, bool every_value) {
  Cell& cell = cells_[column];
  cell.observer = &observer;
  cell.shows_every_value = every_value;
  if (every_value) cell.form = Cell::Form::kOther;
}

void RowBuilder::SetProvenance(const ProvenanceValues& values) {
  FillProvenance();
  provenance_ = values;
}

void RowBuilder::FillProvenance() {
  const size_t first = std::exchange(first_unfilled_row_, row_);
  for (const auto& [column, which, is_only_that] : provenance_columns_) {
    const Cell& cell = cells_[column];
    if (is_only_that && provenance_.is_of_message) {
      for (size_t row = first; row < row_; ++row) cell.SetMissing(row);
    }
    if (provenance_[which].empty()) continue;
    std::optional<size_t> filled;
    for (size_t row = first; row < row_; ++row) {
      if (staged_.columns[column]->Has(row)) continue;
      filled ? cell.Copy(*filled, row) : void(cell.SetText(row, provenance_[which], '.'));
      filled = row;
    }
  }
}

void RowBuilder::MarkNulls() {
  for (const auto& [column, row] : nulls_) MarkCleared(*staged_.columns[column], row);
}

void RowBuilder::Flush() {
  shared_.resize(cells_.size());
  FillProvenance();
  first_unfilled_row_ = 0;
  const size_t rows = std::exchange(row_, 0);
  if (rows > 0) sink_({.columns = &staged_.columns, .size = rows});
  nulls_.clear();
  // A decoder may count on what it left missing.
  for (const ProvenanceColumn& each : provenance_columns_) {
    for (size_t row = 0; row < rows; ++row) cells_[each.column].SetMissing(row);
  }
  for (size_t i = 0; i < cells_.size(); ++i) {
    StringDictionary* labels = cells_[i].labels;
    if (labels == nullptr) continue;
    rows_served_[i] += rows;
    if (cells_[i].interns && !labels->WorthReplacing(rows_served_[i], kNotionalRowsKept)) continue;
    if (std::exchange(shared_[i], false)) {
      staged_.columns[i]->labels = labels->Successor();
      cells_[i].labels = staged_.columns[i]->labels.get();
    } else {
      labels->Clear();
    }
    rows_served_[i] = 0;
  }
}

}  // namespace millrace
