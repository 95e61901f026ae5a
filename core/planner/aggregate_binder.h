#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/planner/binder.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// Binds the keys, aggregates and `having` of one grouping. The calls of aggregates within them
// become a LogicalAggregate, and what surrounds those calls a LogicalProject above it.
class AggregateBinder {
 public:
  // Once it is finished. The project's input is any slice's start, the keys, and the outputs.
  struct Bound {
    LogicalAggregate aggregate;
    std::vector<Type> aggregate_types;
    LogicalProject project;
    std::optional<BoundExpression> having;
    Schema visible;                 // What the result shows,
    std::vector<uint32_t> columns;  // and where that is among the project's columns.
  };

  // `input` must outlive this. A window's `slice_type` is that of its time.
  AggregateBinder(const Schema& input, std::optional<size_t> time_column,
                  std::optional<Type> slice_type);

  // These come in this order. A window's `having` can use only the calls that it already keeps.
  absl::Status ShowSliceStart(std::string_view name);
  absl::Status AddKey(const NamedText& key, const BindContext& context);
  absl::Status AddAggregate(const NamedText& aggregate, const BindContext& context);
  absl::Status AddHaving(std::string_view source, const BindContext& context);
  Bound Finish() &&;

 private:
  // How many outputs there are is not known until the end, so until then the project's own
  // columns are numbered from here.
  static constexpr uint32_t kFirstProjected = uint32_t{1} << 30;

  absl::Status Show(std::string_view name, Type type, size_t column);
  Binder::Bound BindOverGroups(std::string_view source, const BindContext& context, bool having);
  Binder::Bound BindName(std::string_view source, const ParsedExpression& name, bool having) const;
  Binder::Bound BindCall(std::string_view source, const ParsedExpression& call,
                         const BindContext& context, bool having);
  uint32_t FindOrAddState(const ParsedExpression& call, BoundAggregate& aggregate);

  const Schema& input_;
  std::optional<size_t> time_column_;
  bool for_window_;
  Bound bound_;
  absl::flat_hash_map<std::string, size_t> columns_by_call_;
  absl::flat_hash_map<std::string, size_t> states_by_arguments_;
  std::set<size_t> untyped_;  // The columns that come of fields with no type yet.
};

}  // namespace millrace
