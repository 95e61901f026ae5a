#pragma once

#include <string>
#include <vector>

#include "native/journal/saved_states.h"
#include "native/server/server_context.h"

namespace millrace {

// A view of the configuration, or the query of one of its streams, and how it comes back after a
// restart. Its methods block, and throw what should stop the server from starting.
class ConfiguredQuery {
 public:
  ConfiguredQuery(ServerContext& context, const ViewConfig& view);
  ConfiguredQuery(ServerContext& context, const StreamConfig& stream);

  // Goes on from what was saved of it, if it can. Its streams must stand at that checkpoint.
  // `output` is its stream, if it has one.
  void Resume(runtime::Id output);

  // Unless it has resumed, it starts from the rows kept. If those make it fail, it fails alone.
  void Start(runtime::Id output);

  // What its saved state holds for.
  Json Definition() const;

  const std::string& name() const { return name_; }
  runtime::Id id() const { return id_; }
  const absl::Status& failure() const { return failure_; }

 private:
  absl::Status Begin(runtime::Id output, runtime::ViewStart start);
  std::string Title() const;

  ServerContext& context_;
  const std::string& name_;
  const ViewSpec& spec_;
  const std::vector<std::string>& reads_;
  bool durable_;
  bool is_view_;
  bool has_changed_ = false;  // Something was saved of it, which it cannot use.
  runtime::Id id_ = 0;
  absl::Status failure_;
};

}  // namespace millrace
