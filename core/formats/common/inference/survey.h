// What some input shows of its fields.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/formats/common/inference/column_guess.h"

namespace millrace {

struct Survey {
  // Finds or adds the field that a column of this name would read.
  ColumnGuess& Field(std::string_view name) {
    for (ColumnGuess& field : fields) {
      if (field.name() == name) return field;
    }
    return fields.emplace_back(std::string(name), std::string(name));
  }

  FormatOptions found;  // Those under which the same input is read with no detection.
  std::vector<ColumnGuess> fields;
  std::vector<std::string> unreadable;  // Fields of a binary input that no type can hold.
};

}  // namespace millrace
