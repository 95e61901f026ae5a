#include "core/formats/common/row_builder.h"

#include <utility>

#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

// No rows are kept here, but every cache of labels downstream lasts as long as
// they do. So they are replaced as those of a table this long would be.
constexpr uint64_t kNotionalRowsKept = 512 * kKiB;

bool RepeatsForEachElement(const ColumnSpec& column, const DecodeSpec& spec) {
  return !column.paths.empty() && column.paths.front().level < spec.rows.size();
}

Cell::Form FormOf(const ColumnSpec& column) {
  if (IsString(column.type)) return Cell::Form::kString;
  if (column.type == Type::kInteger) return Cell::Form::kInteger;
  if (column.type == Type::kBool || !column.pattern.empty()) return Cell::Form::kOther;
  return column.type == Type::kDate ? Cell::Form::kDate : Cell::Form::kNumber;
}

}  // namespace

bool Cell::SetText(size_t row, std::string_view text, char decimal) const {
  if (labels != nullptr) {
    codes[row] = AddLabel(text);
    return true;
  }
  if (form == Form::kInteger) {
    const std::optional<ExactInteger> integer = ReadInteger(text, *spec, decimal);
    SetInteger(row, integer.value_or(ExactInteger{}));
    return integer.has_value();
  }
  const std::optional<double> value = ReadValue(text, *spec, decimal);
  numbers[row] = value.value_or(kMissing);
  return value.has_value();
}

RowBuilder::RowBuilder(const DecodeSpec& spec, Sink sink)
    : staged_(spec.schema.types()), rows_served_(spec.columns.size()), sink_(std::move(sink)) {
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    Column& column = *staged_.columns[i];
    column.Resize(kBatchRows);
    cells_.push_back({.numbers = column.numbers.data(),
                      .codes = column.codes.data(),
                      .labels = column.labels.get(),
                      .interns = spec.columns[i].type == Type::kCategory ||
                                 RepeatsForEachElement(spec.columns[i], spec),
                      .form = FormOf(spec.columns[i]),
                      .unit_shift = spec.columns[i].unit_shift,
                      .spec = &spec.columns[i],
                      .integers = column.integers.data(),
                      .nulls = column.nulls.data()});
  }
}

void RowBuilder::Flush() {
  shared_.resize(cells_.size());
  const size_t rows = std::exchange(row_, 0);
  if (rows > 0) sink_({.columns = &staged_.columns, .size = rows});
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
