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
    : staged_(spec.schema.types()), sink_(std::move(sink)) {
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    Column& column = *staged_.columns[i];
    column.Resize(kBatchRows);
    cells_.push_back(Cell::Create(spec.columns[i], column));
    const bool repeats = RepeatsForEachElement(spec.columns[i], spec);
    label_uses_.push_back({.may_rest = cells_.back().interns && !repeats});
    cells_.back().interns |= repeats;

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

void RowBuilder::RenewLabels(size_t column, size_t rows) {
  Cell& cell = cells_[column];
  LabelUse& use = label_uses_[column];
  use.rows_served += rows;
  if (cell.interns && !cell.labels->WorthReplacing(use.rows_served, kNotionalRowsKept)) return;
  if (use.may_rest) {
    use.rows_to_rest -= std::min<uint64_t>(use.rows_to_rest, rows);
    if (cell.interns && cell.labels->RarelyRepeats(use.rows_served))
      use.rows_to_rest = kNotionalRowsKept;
    cell.interns = use.rows_to_rest == 0;
  }
  use.rows_served = 0;
  if (!std::exchange(use.is_shared, false)) return cell.labels->Clear();
  staged_.columns[column]->labels = cell.labels->Successor();
  cell.labels = staged_.columns[column]->labels.get();
}

void RowBuilder::Flush() {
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
    if (cells_[i].labels != nullptr) RenewLabels(i, rows);
  }
}

}  // namespace millrace
