#include "core/formats/common/output/columnar.h"

#include <algorithm>

#include "core/base/text/number_text.h"
#include "core/base/text/text.h"

namespace millrace {

absl::Status CheckFitsColumnar(const Schema& schema, const RecordBatch& rows,
                               std::string_view format) {
  constexpr double kLatestMs = 9e15;
  static constexpr Int128 kBound = PowersOfTen<Int128, kDecimalDigits + 1>().back();
  const auto is_too_far = [](double ms) { return std::abs(ms) > kLatestMs; };
  const auto is_too_long = [](Int128 value) { return value <= -kBound || value >= kBound; };
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema.types()[i] == Type::kDate &&
        std::ranges::any_of(rows.columns[i]->numbers, is_too_far)) {
      return BadInput("the column ", Quoted(schema.names()[i]), " has a date that ", format,
                      " timestamp cannot hold; is its unit right?");
    }
    if (std::ranges::any_of(rows.columns[i]->huge_integers, is_too_long)) {
      return BadInput("the column ", Quoted(schema.names()[i]),
                      " has an integer that passes the 38 digits of ", format, " decimal");
    }
  }
  return absl::OkStatus();
}

}  // namespace millrace
