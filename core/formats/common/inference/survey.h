#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/inference/column_guess.h"
#include "core/formats/common/inference/inferred_column.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// What some input shows of its fields, in the order in which they first appeared.
//
// A field is named as a column that reads it would be. With `rows`, one that lies outside them is
// named by its path, such as $.symbol.
class Survey {
 public:
  // Finds the fields of a morsel of records, and looks at no values but those of a binary format.
  static Survey OfFields(const DecodeSpec& spec, const Morsel& morsel);

  // Also looks at every value of the columns that `revision` watches, and of the fields that may
  // become columns. `spec` has that revision's columns.
  static Survey OfValues(const DecodeSpec& spec, const ColumnRevision& revision,
                         const Morsel& morsel);

  // Of `found`, only what inference needs is saved.
  void Save(WireWriter& out) const;
  static Survey Load(WireReader& in);

  // Finds or adds one. `parent` is the JSON field that it lies in. It lasts until the next call.
  ColumnGuess& Field(std::string_view name, std::string_view parent = "");

  const ColumnGuess* Find(std::string_view name) const;
  const std::vector<ColumnGuess>& fields() const { return fields_; }

  // Whether that field is an object with ever-new keys, or an array that is not a tuple.
  bool IsCollection(const ColumnGuess& field) const;

  // Whether it is to be a column, where a stream takes all that there are. An object is not, since
  // its members are. A collection is, as JSON text, and what lies in it is not.
  bool IsListed(const ColumnGuess& field) const;

  FormatOptions found;  // Those under which the same input is read with no detection.
  std::vector<std::string> unreadable;  // Fields of a binary input that no type can hold.

 private:
  struct Members {
    size_t count = 0;
    size_t with_digits = 0;
  };

  std::vector<ColumnGuess> fields_;
  absl::flat_hash_map<std::string, size_t> indices_;
  absl::flat_hash_map<std::string, Members> members_;  // By parent.
};

// A field's name without the $. or ^. that says it lies outside the rows.
std::string_view ShortName(std::string_view field);

}  // namespace millrace
