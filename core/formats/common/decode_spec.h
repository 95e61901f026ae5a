#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/options.h"
#include "core/formats/common/format.h"
#include "core/formats/common/json_path.h"
#include "core/vector/schema.h"

namespace millrace {

// The units of a date given as a number, each a thousandth of the one before.
inline constexpr std::array<std::string_view, 4> kUnitNames = {"s", "ms", "us", "ns"};

// A delimiter or decimal mark that is to be detected.
inline constexpr char kAuto = '\0';

// A decimal mark that is still unknown between semicolons, where a point as well as
// a comma may be separating thousands.
inline constexpr char kEitherMark = '\1';

inline constexpr std::string_view kDelimiters = ",;\t|";

struct ColumnSpec {
  Type type = Type::kNumber;

  // Unless the format is tabular: the first of these that is in a record gives the value.
  std::vector<JsonPath> paths;

  // Its name in a header.
  std::string heading;

  // A date: the power of ten from its unit to milliseconds, or its strftime pattern.
  int unit_shift = 0;
  std::string pattern;

  // A number: an integer that it would spoil, by rounding or by dropping leading
  // zeros, is a bad value.
  bool exact = false;
};

// What can be said about a format before its columns are known.
struct FormatOptions {
  static FormatOptions Read(Options& options);

  // What Read() takes, without the defaults.
  Json ToJson() const;

  const Format* format = nullptr;
  std::optional<std::string> rows;
  bool skip_prefix = false;
  std::optional<bool> header;
  char delimiter = kAuto;
  char decimal = kAuto;
};

// How bytes become rows.
struct DecodeSpec {
  static absl::StatusOr<DecodeSpec> Create(const FormatOptions& options, const Json& columns);

  const Format* format = nullptr;  // Create() always sets it.
  Schema schema;
  std::vector<ColumnSpec> columns;

  std::vector<PathSteps> rows;
  bool skip_prefix = false;

  std::optional<bool> header;
  char delimiter = kAuto;
  char decimal = kAuto;
};

// A declared column's options in full, since a type may stand alone for them.
Json ColumnOptions(const Json& given);
Type ReadColumnType(Options& options);

}  // namespace millrace
