// What a morsel of a binary frame says about its text.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/binary/array_layout.h"
#include "core/formats/common/decode_spec.h"
#include "core/vector/schema.h"

namespace millrace {

// What a field of a binary input holds.
struct FieldType {
  // As against a date or a bool, whose unit the feed has settled.
  bool is_plain_number() const { return type == Type::kNumber || IsInteger(type); }

  // Whether a column of type `column` takes its values as they are.
  bool Suits(Type column) const;

  Type type = Type::kNumber;  // What it is at home in.
  Storage storage;            // Of its values, or of those in its dictionary.
  Schema::Trait trait = Schema::Trait::kNone;
};

// One field's values in a frame. Its dictionary, if it has one, goes by its place in the frame.
struct FrameArray {
  FieldType field;
  ArrayLayout layout;
  ArrayPacking packing;
};

// A field of the frame's schema. Its texts are views.
struct DescribedField {
  static constexpr uint32_t kNoArray = UINT32_MAX;

  void Save(WireWriter& out) const;
  static std::vector<DescribedField> LoadAll(std::string_view description);

  std::string_view name;
  std::string_view path;           // As AppendKey() spells it.
  std::optional<FieldType> holds;  // Nothing if it cannot be read.
  uint32_t array = kNoArray;       // Its place among the frame's, if it was asked for.
};

struct FrameNote {
  std::string Write() const;
  static FrameNote Read(std::string_view note);

  // Each field of the schema, saved. If the splitter's columns were declared there is nothing, and
  // the arrays are those of the columns.
  std::optional<std::string_view> description;
  std::vector<FrameArray> arrays;  // None in a frame of no rows.
};

// The paths that `column` may read, as AppendKey() spells them. The first that is there counts.
std::vector<std::string> FieldPaths(const ColumnSpec& column);

}  // namespace millrace
