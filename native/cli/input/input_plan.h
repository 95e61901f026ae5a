#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/runtime/ingest/morsel_decoder.h"
#include "native/cli/query_flags.h"

namespace millrace {

// How to read the input for one question: only the fields that it names, typed by their values and
// by their use, unless --column says otherwise.
struct InputPlan {
  // `more` has any other options of the stream.
  static absl::StatusOr<InputPlan> Create(const QueryOptions& options, const QueryFlags& flags,
                                          Typing typing, const Json& more = Json::Object());

  bool Uses(std::string_view name) const;

  // Plans a query for the columns as they stand, whenever those change.
  using Planner = std::function<absl::StatusOr<QueryPlan>(const TableInfo&)>;
  Planner PlannerOf(QuerySpec query) const;

  QueryOptions options;
  QueryFlags flags;  // Its query is without what the stream sees to.
  StreamSpecPtr spec;
  MorselDecoder::Options decoding;

  // What has been learnt of the input, over all readings of it.
  std::shared_ptr<SchemaInferrer> inferrer;
};

}  // namespace millrace
