// Works out an input's format and columns from its start.

#pragma once

#include <string_view>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/formats/common/inference/column_guess.h"

namespace millrace {

struct Inference {
  // The options of a stream, with each listed column at its likeliest type.
  absl::StatusOr<Json> ToStreamOptions() const;

  // Any plain text reads as such a table, so its format and its header are only guesses.
  bool is_all_text() const;

  FormatOptions format;  // Its `format` is set, and for a tabular one its `header`.
  std::vector<ColumnGuess> columns;
  std::vector<std::string> unreadable;  // Columns of a binary input that no type can hold.
  size_t records = 0;                   // Those of the sample that could be read.
  bool blank = false;                   // It has nothing but white space.
};

// `sample` may be cut anywhere. What `given` sets is kept. A sample with no
// records gives no columns, which is not an error.
absl::StatusOr<Inference> Infer(std::string_view sample, const FormatOptions& given);

// The options of a stream for the input that `sample` begins, given a user's format `options`. It
// reads past kInferenceBytes only if those hold no whole record.
absl::StatusOr<Json> InferStreamOptions(std::string_view sample, const Json& options);

}  // namespace millrace
