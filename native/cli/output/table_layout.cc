#include "native/cli/output/table_layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/base/terminal_text.h"

namespace millrace {
namespace {

constexpr size_t kWidestPadding = 60;
constexpr size_t kNarrowestText = 8;
constexpr std::string_view kColumnGap = "  ";

}  // namespace

std::string Cropped(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  std::string kept;
  for (size_t used = 0; !text.empty();) {
    const std::string_view before = text;
    TakeCharacter(text);
    const std::string_view character = before.substr(0, before.size() - text.size());
    used += DisplayWidth(character);
    if (used >= width) break;
    kept += character;
  }
  return width > 0 ? kept + "…" : "";
}

void TableLayout::Widen(const Result& result, size_t rows) {
  schema_ = result.schema;
  widths_.resize(schema_.size());
  for (size_t column = 0; column < widths_.size(); ++column) {
    size_t width = DisplayWidth(ForTerminal(schema_.names()[column]));
    for (size_t row = 0; row < rows; ++row)
      width = std::max(width, DisplayWidth(Cell(result, row, column)));
    widths_[column] = std::max(widths_[column], std::min(width, kWidestPadding));
  }
}

void TableLayout::Fit(size_t width) {
  crops_ = true;
  for (size_t widest = kWidestPadding; widest >= kNarrowestText && this->width() > width;
       --widest) {
    for (size_t column = 0; column < widths_.size(); ++column) {
      if (IsString(schema_.types()[column])) widths_[column] = std::min(widths_[column], widest);
    }
  }
}

size_t TableLayout::width() const {
  if (widths_.empty()) return 0;
  return std::accumulate(widths_.begin(), widths_.end(), kColumnGap.size() * (widths_.size() - 1));
}

template <typename CellAt>
std::string TableLayout::Line(CellAt cell_at) const {
  std::string line;
  for (size_t column = 0; column < widths_.size(); ++column) {
    const std::string cell = crops_ ? Cropped(cell_at(column), widths_[column]) : cell_at(column);
    const std::string padding(widths_[column] - std::min(widths_[column], DisplayWidth(cell)), ' ');
    const Type type = schema_.types()[column];
    const bool to_right = type == Type::kNumber || IsInteger(type);
    const bool last = column + 1 == widths_.size();
    absl::StrAppend(&line, column > 0 ? kColumnGap : "", to_right ? padding : "", cell,
                    to_right || last ? "" : padding);
  }
  return line;
}

std::string TableLayout::Heading() const {
  return Line([this](size_t column) { return ForTerminal(schema_.names()[column]); });
}

std::string TableLayout::Rule() const {
  return Line([this](size_t column) { return std::string(widths_[column], '-'); });
}

std::string TableLayout::Row(const Result& result, size_t row) const {
  return Line([&](size_t column) { return Cell(result, row, column); });
}

std::string TableLayout::Cell(const Result& result, size_t row, size_t column) const {
  const Column& values = *result.frame.columns[column];
  if (!values.Has(row)) return "null";
  if (values.is_string()) return ForTerminal(values.Text(row));
  const Type type = result.schema.types()[column];
  if (type != Type::kNumber) return FormatValue(values, row, type, result.schema.zone());
  const double number = values.numbers[row];
  if (std::abs(number) >= 1e11 || number == std::floor(number)) return FormatNumber(number);
  const int whole_digits = static_cast<int>(std::log10(std::abs(number) + 1)) + 1;
  return absl::StrFormat("%.*g", std::max(digits_, whole_digits), number);
}

}  // namespace millrace
