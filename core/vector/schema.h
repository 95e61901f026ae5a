#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/time/time_zone.h"
#include "core/base/wire.h"
#include "core/vector/type.h"

namespace millrace {

// The names and types of a table's columns. Names are unique.
class Schema {
 public:
  // What a type alone does not say of a column that was inferred.
  enum class Trait : uint8_t {
    kNone,
    kUntyped,      // It has had no value, so its type only holds its place.
    kDayAndMonth,  // Text such as 03/04/2031, which has no order until it has a pattern.
    // How its values were written, which gives it its type in SQL. A journal has these numbers.
    kDays,     // Dates with no time of day.
    kClocks,   // Times with no offset.
    kSeconds,  // Numbers since 1970, in this unit or in one of the next two.
    kMilliseconds,
    kMicroseconds,
    kLongIntegers,  // Some are past 2^53.
    kJson,          // Arrays or objects, as text.
  };

  // Refuses a repeated name, and a column past kMaxColumns.
  absl::Status Add(std::string_view name, Type type);

  std::optional<size_t> Find(std::string_view name) const;

  // Like Find(), for a name given in the option `option`.
  absl::StatusOr<size_t> Require(std::string_view name, std::string_view option) const;

  // Likewise for `timeColumn`, which must be a date or a number.
  absl::StatusOr<size_t> RequireTime(std::string_view name) const;

  // [{name, type}, ...]
  Json ToJson() const;
  static absl::StatusOr<Schema> FromJson(const Json& columns);

  // Only its names and types.
  void Save(WireWriter& out) const { out.PutText(ToJson().Write()); }
  static Schema Load(WireReader& in) {
    return FromJson(Json::Parse(in.GetText()).value_or(Json())).value_or(Schema());
  }

  size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Type>& types() const { return types_; }

  Trait trait(size_t column) const { return traits_[column]; }
  void SetTrait(size_t column, Trait trait) { traits_[column] = trait; }

  // Whether a name that it lacks may yet turn up, and until then stands for a missing value.
  bool is_open() const { return is_open_; }
  void SetOpen(bool is_open) { is_open_ = is_open; }

  // That in which its dates are shown.
  const TimeZone& zone() const { return zone_; }
  void SetZone(TimeZone zone) { zone_ = std::move(zone); }

 private:
  std::vector<std::string> names_;
  std::vector<Type> types_;
  std::vector<Trait> traits_;
  absl::flat_hash_map<std::string, size_t> indices_;
  bool is_open_ = false;
  TimeZone zone_;
};

}  // namespace millrace
