#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/archive.h"
#include "core/formats/common/inference/signs.h"
#include "core/vector/schema.h"
#include "core/vector/type.h"

namespace millrace {

// What has been seen of one field. column_choice.h makes a column of it.
struct ColumnGuess {
  // What a JSON field has held.
  struct Shape {
    bool scalar = false;
    bool quoted = false;  // The first of those was a string.
    bool list = false;    // An array that is not a tuple.
  };

  void Observe(std::string_view text, char decimal);

  // For an input whose schema or format says what the field is. `whole` if that is an integer.
  void State(Type type, bool whole, size_t width);
  void ObserveNumber(double number);
  void ObserveLabel(std::string_view text);

  // Adds what was seen of the same field further on.
  void Append(const ColumnGuess& later);

  bool Has(Signs any) const { return (signs & any) != 0; }

  // How many of `first` have any of those signs.
  size_t CountFirst(Signs any) const;

  std::string name;
  std::string path;    // Empty if the name is its own path.
  std::string parent;  // The name of the JSON field that it lies in, if any.
  Shape shape;
  bool is_field = true;  // Otherwise it is only what some column has read, by a path of its own.

  std::optional<Type> stated;
  Schema::Trait stated_trait = Schema::Trait::kNone;
  bool stated_whole = false;
  bool stated_long = false;  // It is whole, and float64 may not hold it.

  Signs signs = 0;
  std::vector<Signs> first;   // Of up to kFirstValues, other than blanks and zeros.
  std::string day_and_month;  // The first such date.
  uint32_t lengths = 0;       // A bit for each length of text, up to 31.

  // These count the values that were looked at, which in a long input are not all.
  uint64_t values = 0;
  uint64_t numbers = 0;
  uint64_t dates = 0;
  uint64_t bools = 0;
  uint64_t distinct = 0;
  bool respells = false;  // It has written one number in two ways, as 3.1 and 3.10.

  MR_FIELDS(name, path, parent, shape, is_field, stated, stated_trait, stated_whole, stated_long,
            signs, first, day_and_month, lengths, values, numbers, dates, bools, distinct, respells)

  // These are not sent or appended.
  absl::flat_hash_set<uint64_t> text_hashes;
  absl::flat_hash_set<uint64_t> number_hashes;
};

}  // namespace millrace
