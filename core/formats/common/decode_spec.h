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
#include "core/formats/common/provenance.h"
#include "core/vector/schema.h"

namespace millrace {

// The units of a date given as a number. Each of the first four is a thousandth of the one before.
enum class DateUnit : uint8_t {
  kSeconds,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
  kAuto,    // Whichever of those makes the value a time from 2001 to 2100, or else milliseconds.
  kSerial,  // A spreadsheet's days.
};
inline constexpr std::array<std::string_view, 6> kUnitNames = {"s",  "ms",   "us",
                                                               "ns", "auto", "serial"};

// A delimiter that is to be detected, or a decimal mark that is not known. Either mark is then read
// where a number shows it, and 1.234 is taken at its word, but 1,234 cannot be read.
inline constexpr char kAuto = '\0';

// Likewise between semicolons, where 1.234 cannot be read either.
inline constexpr char kEitherMark = '\1';

// Likewise in JSON and between commas, where both can: the point is the decimal mark.
inline constexpr char kLikelyPoint = '\2';

inline constexpr std::string_view kDelimiters = ",;\t|";

struct ColumnSpec {
  // The key of a record that its best path starts with, if any.
  std::string_view FirstKey() const;

  Type type = Type::kNumber;

  // Unless the format is tabular: the first of these that is in a record gives the value.
  std::vector<JsonPath> paths;

  // Its name in a header.
  std::string heading;

  // Its heading is such as #subject, and the input need have no such field. One that is declared by
  // that name alone, with no path, is a field like any other.
  bool reads_provenance = false;

  // A date: its unit, or its strftime pattern.
  DateUnit unit = DateUnit::kAuto;
  std::string pattern;
  TimeZone zone;  // Of the times that have no offset.

  // The decimal mark to go by where an input does not know its own.
  char decimal = kAuto;

  // A number: an integer that it would spoil, by rounding or by dropping leading
  // zeros, is a bad value.
  bool exact = false;

  // Where a stream gains columns, what lies inside this one's place is to get none.
  bool covers_inside = true;
};

// What can be said about a format before its columns are known.
struct FormatOptions {
  static FormatOptions Read(Options& options);

  // What Read() takes, without the defaults.
  Json ToJson() const;

  const Format* format = nullptr;
  std::string encoding;  // Empty for UTF-8, and for UTF-16 that shows itself.
  std::optional<std::string> rows;
  bool skip_prefix = false;
  std::optional<bool> header;
  char delimiter = kAuto;
  std::optional<char> quote;  // '\0' for none.
  char decimal = kAuto;
  std::string pattern;
};

// How far a stream's columns are left to its input.
enum class Openness : uint8_t {
  kDeclared,  // Every input has just these columns.
  kNamed,     // An input may lack any of them, and says for itself which fields it has.
  kGaining,   // Likewise, and each other field is to become a column too.
};

// How bytes become rows.
//
// Unless its columns are declared they may change while an input is read, and there may be none. So
// a Splitter's morsels must then suit a Decoder with any columns.
struct DecodeSpec {
  static absl::StatusOr<DecodeSpec> Create(const FormatOptions& options, const Json& columns,
                                           Openness openness = Openness::kDeclared);

  // `given` is as under a stream's `columns`.
  absl::Status Add(std::string_view name, const Json& given);

  // For a format in which every column must be a field of the input.
  DecodeSpec WithoutProvenance() const;

  const Format* format = nullptr;  // Create() always sets it.
  Schema schema;
  std::vector<ColumnSpec> columns;
  Openness openness = Openness::kDeclared;

  std::string encoding;
  std::vector<PathSteps> rows;
  bool skip_prefix = false;

  std::optional<bool> header;
  char delimiter = kAuto;
  std::optional<char> quote;
  char decimal = kAuto;
  std::string pattern;
};

// A declared column's options in full, since a type may stand alone for them.
Json ColumnOptions(const Json& given);
Type ReadColumnType(Options& options);

}  // namespace millrace
