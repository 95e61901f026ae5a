#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/formats/common/inference/schema_inferrer.h"
#include "core/planner/name_uses.h"
#include "core/planner/planner.h"
#include "core/runtime/agreed_time.h"
#include "core/storage/keyed_table.h"

namespace millrace {

// The options of a stream, checked, with its columns as they stand at one revision.
struct StreamSpec {
  // What inference needs beyond a user's options.
  struct Inference {
    Typing typing = Typing::kLive;
    bool gains_columns = true;      // Otherwise it has only those that are named.
    std::span<const NameUse> uses;  // Each of these has a column from the start.
  };

  static absl::StatusOr<StreamSpec> Parse(const Json& json);
  static absl::StatusOr<StreamSpec> Parse(const Json& json, const Inference& inference);

  // For a host that has options of its own among them, which it reads from `options` first.
  static absl::StatusOr<StreamSpec> Read(Options& options, const Inference& inference);

  // It fails if `where` does not suit the types that its fields have turned out to have.
  absl::StatusOr<StreamSpec> Revised(ColumnRevision next) const;

  // For a stream from a query: with the columns of its result. `next` says how open they are. The
  // revision's number stays if nothing has changed.
  absl::StatusOr<StreamSpec> WithResult(const Schema& result, ColumnRevision next) const;

  absl::Status CheckTakesInput() const;
  absl::Status CheckCanHaveWindows() const;
  absl::Status CheckCanDelete() const;
  absl::StatusOr<BoundExpression> BindDeletion(const FilterSpec& condition) const;

  // Only one from Parse() can be saved.
  void Save(WireWriter& out) const;
  static StreamSpec Load(WireReader& in);

  const Schema& schema() const { return decode.schema; }
  TableInfo table() const;
  bool is_keyed() const { return !named.key.empty(); }

  // Whether a later revision can have other names or types.
  bool is_open() const { return revision.openness != Openness::kDeclared; }

  // The latest time in `column` that is to be believed at `now`.
  double Horizon(size_t column, double now) const;

  // For any of its time columns, before the first row.
  AgreedTime NewAgreedTime() const;

  std::string name;  // By which SQL knows it. It may have none.
  DecodeSpec decode;
  ColumnRevision revision;
  std::optional<BoundExpression> where;
  TimeZone zone;  // For that.
  std::vector<size_t> dedup_columns;
  uint64_t dedup_last = 0;
  Retention retention;
  std::optional<size_t> time_column;
  std::optional<double> max_ahead;  // Infinite if turned off.
  double lateness = kDefaultLatenessMs;
  std::optional<ViewSpec> query;  // If its rows come from one.
  Partitioning partitioning;      // A cluster's server sets it.

  // Of a keyed stream, whose `retention` keeps no row.
  KeyedTable::Rules keys;
  Retention keyed_retention;
  std::optional<BoundExpression> deletes;

  // As it is before any input. Whoever keeps the stream's columns starts from a copy.
  std::shared_ptr<const SchemaInferrer> first_inferrer;

  // What each revision is made from.
  FormatOptions format;
  std::optional<FilterSpec> filter;
  std::optional<FilterSpec> delete_when;
  struct {
    std::vector<std::string> dedup;
    std::vector<std::string> key;
    std::optional<std::string> version;
    std::optional<std::string> time;
  } named;
  std::string given;  // The options as they were parsed.
};

using StreamSpecPtr = std::shared_ptr<const StreamSpec>;

// Tells `inferrer` what a window asks of the fields that it names.
absl::Status WantFieldsOf(const WindowSpec& window, SchemaInferrer& inferrer);

}  // namespace millrace
