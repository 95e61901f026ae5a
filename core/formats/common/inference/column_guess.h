#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/json.h"
#include "core/base/simd/number_kernels.h"
#include "core/vector/schema.h"

namespace millrace {

// What a value's text looks like.
enum class Look : uint8_t {
  kMissing,
  kBool,
  kNumber,
  kCode,  // Digits that a number would spoil: zero-padded, too many, or a telephone's.
  kDate,
  kDayAndMonth,  // A date that needs a pattern.
  kGrouped,      // A number with separators of thousands.
  kText,
};

Look LookOf(std::string_view text, char decimal);

// Gathers one column's values from a sample, and picks its type.
class ColumnGuess {
 public:
  ColumnGuess(std::string name, std::string path)
      : name_(std::move(name)), path_(std::move(path)) {}

  void Observe(std::string_view text, char decimal);

  // For a binary input, whose schema says what the column is. `whole` if that is an integer.
  void State(Type type, bool whole, size_t width);
  void ObserveNumber(double number);
  void ObserveLabel(std::string_view text);

  const std::string& name() const { return name_; }

  // A few stray values do not stop a column from being numbers, dates or bools.
  Type LikeliestType() const;

  // For a query that needs `wanted` of this column. If it needs nothing in
  // particular, the type is one that loses no value of the sample.
  Type TypeForUse(std::optional<Type> wanted) const;

  // Numbers or dates if most values are, since as text they would sort otherwise.
  Type TypeForSorting() const;

  bool has_values() const { return values_ > 0; }
  bool has_codes() const { return Count(Look::kCode) > 0; }
  bool has_unsafe_integers() const { return unsafe_integers_; }

  // Whether the type `integer` would hold each of its numbers.
  bool fits_integer() const { return fits_integer_; }

  // As 3.1 and 3.10 are.
  bool spells_a_number_two_ways() const {
    return Count(Look::kNumber) == values_ && number_hashes_.size() < hashes_.size();
  }

  // An entry for a stream's `columns`.
  Json Declare(Type type) const;

  // Whether an inferred schema shows it. A JSON object is not shown whole, for
  // example, but a query may still name it.
  bool listed = true;

  // Whether each of its values was a JSON string.
  bool quoted = false;

 private:
  uint64_t Count(Look look) const { return counts_[static_cast<size_t>(look)]; }
  Type StringType() const;
  Type StatedTypeForUse(std::optional<Type> wanted) const;
  void NoteNumber(double number);

  // The index in kUnitNames of the unit in which most of its numbers are likely times.
  std::optional<size_t> TimeUnit() const;
  bool NamedAsTime() const;

  // If just one pattern reads all of its day-and-month dates.
  std::optional<std::string> DatePattern() const;

  std::string name_;
  std::string path_;
  std::optional<Type> stated_;
  bool stated_whole_ = false;
  bool may_be_unsafe_ = false;
  std::array<uint64_t, static_cast<size_t>(Look::kText) + 1> counts_{};
  uint64_t values_ = 0;  // Those that are not missing.
  bool only_no_ = true;  // "NO" alone is likelier Norway than false.
  bool unsafe_integers_ = false;
  bool fits_integer_ = true;
  Bounds numbers_;
  std::array<uint64_t, 4> times_by_unit_{};
  absl::flat_hash_set<uint64_t> hashes_;
  absl::flat_hash_set<uint64_t> number_hashes_;
  std::vector<std::string> day_and_month_dates_;
};

}  // namespace millrace
