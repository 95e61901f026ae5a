// From what has been seen of a field, and what is asked of it, to a column.

#pragma once

#include <optional>

#include "core/base/json.h"
#include "core/formats/common/inference/column_guess.h"
#include "core/formats/common/inference/inferred_column.h"

namespace millrace {

enum class Typing : uint8_t {
  kLive,    // The first value gives the type, which then stands.
  kFinite,  // The type suits every value so far, since the input can be read again.
  kSample,  // It suits nine values in ten.
};

// What the questions that name a field ask of it.
struct ColumnNeed {
  void Add(const ColumnNeed& other);

  std::optional<Type> type;  // What an expression requires.
  bool ordered = false;
  bool matched = false;      // It is a key, or is compared with another field.
  bool tells_apart = false;  // In SQL, it is matched other than by being sorted.
  bool verbatim = true;      // It is only shown, or matched whole.
  // It is named in SQL, where a type follows from the values unless a use leaves no choice.
  bool is_for_sql = false;
  bool as_text = false;  // Most of it has proved unreadable as anything else.
};

struct ColumnChoice {
  Json options;  // Those of a declared column, in full.
  Type type = Type::kCategory;
  Schema::Trait trait = Schema::Trait::kNone;
  ColumnWatch watch;
};

// `earlier` is the last choice for the same field, if there was one.
ColumnChoice ChooseColumn(const ColumnGuess& guess, const ColumnNeed& need, Typing typing,
                          const ColumnChoice* earlier);

// For a declared column, which may leave its unit and its decimal mark to its values.
ColumnChoice CompleteColumn(const ColumnGuess& guess, Json options, bool has_marks);

// The unit in which most of its first numbers are times, if there is one.
std::optional<DateUnit> UsualUnit(const ColumnGuess& guess);

}  // namespace millrace
