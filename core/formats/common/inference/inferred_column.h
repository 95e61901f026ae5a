// What inference decides, in the form in which it goes to whoever decodes.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/archive.h"
#include "core/base/limits.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/inference/signs.h"

namespace millrace {

// Which values of a column could still change it, and so must be surveyed before they are stored.
struct ColumnWatch {
  enum class Reach : uint8_t {
    kNone,
    kUnusual,  // Those that a decoder's quick paths leave.
    kEvery,
  };

  friend bool operator==(const ColumnWatch&, const ColumnWatch&) = default;

  Reach reach = Reach::kNone;
  Signs known = 0;  // A value with no other sign changes nothing.
  // It was taken for a number before a value came that a number spoils. Each such is counted.
  bool counts_spoilt = false;
  // It has had only days, and is watched for a time of day.
  bool only_for_clocks = false;
};

struct InferredColumn {
  static constexpr uint32_t kLastPlace = kMaxColumns;

  friend bool operator==(const InferredColumn&, const InferredColumn&) = default;

  // Whether the same input gives both the same values.
  bool ReadsLike(const InferredColumn& other) const {
    return options == other.options && trait == other.trait;
  }

  std::string name;
  std::string field;    // The name under which a survey has its values.
  std::string options;  // In JSON, as under a stream's `columns`.
  Schema::Trait trait = Schema::Trait::kNone;
  bool covers_inside = false;  // It is a JSON map or list, whose members are to get no columns.
  ColumnWatch watch;
  // Its place in SQL's *. Options can name a field before the input shows where that belongs.
  uint32_t place = kLastPlace;
  MR_FIELDS(name, field, options, trait, covers_inside, watch, place)
};

// A stream's columns at one time. A later revision has the same ones first.
struct ColumnRevision {
  uint64_t number = 0;
  Openness openness = Openness::kDeclared;
  bool surveys_first_rows = false;  // No record has been seen yet.
  bool surveys_all_fields = false;  // Even the values of those that are to get no column.
  std::vector<InferredColumn> columns;
  MR_FIELDS(number, openness, surveys_first_rows, surveys_all_fields, columns)
};

}  // namespace millrace
