#include "native/server/query_check.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "native/base/threaded_engine.h"
#include "native/server/cluster/cluster_config.h"

namespace millrace {
namespace {

absl::Status CheckView(const ViewConfig& view, ThreadedEngine& engine) {
  runtime::Id id = 0;
  const auto add = [&](runtime::Engine& core) { return core.AddView(view.spec, 0); };
  MR_RETURN_IF_ERROR(engine.Run(add, [&](runtime::Id made) { id = made; }).status());
  for (const auto& alert : view.alerts.readings()) {
    const auto read = [&](runtime::Engine& core) { return core.ReadView(id, {alert.second}); };
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat("the alert ", Quoted(alert.first)), engine.Run(read).status()));
  }
  return absl::OkStatus();
}

absl::Status CheckStream(StreamConfig& stream, const Config& config, ThreadedEngine& engine) {
  runtime::Id id = 0;
  const auto create = [&](runtime::Engine& core) {
    return core.CreateStream(std::make_shared<StreamSpec>(stream.spec));
  };
  MR_RETURN_IF_ERROR(engine.Run(create, [&](runtime::Id made) { id = made; }).status());
  MR_ASSIGN_OR_RETURN(const StreamSpecPtr spec,
                      engine.With([&](const runtime::Engine& core) { return core.FindSpec(id); }));
  for (const DestinationPtr& sink : stream.sinks) {
    const std::optional<std::string>& key = sink->traits().key;
    if (key && !spec->schema().Find(*key))
      return BadOption("'partBy' must be a column that is declared, not ", Quoted(*key),
                       Suggest(*key, spec->schema().names()));
  }
  stream.spec.partitioning = spec->partitioning;
  return config.cluster ? CheckKeysAgainstParts(stream) : absl::OkStatus();
}

}  // namespace

absl::Status CheckQueries(Config& config) {
  const auto is_plain = [](const StreamConfig& stream) {
    return !stream.spec.query && stream.sinks.empty();
  };
  if (!config.cluster && config.views.empty() && std::ranges::all_of(config.streams, is_plain))
    return absl::OkStatus();
  ThreadedEngine engine({});
  for (StreamConfig& stream : config.streams)
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat("stream ", Quoted(stream.name)), CheckStream(stream, config, engine)));
  for (const ViewConfig& view : config.views)
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat("view ", Quoted(view.spec.name)), CheckView(view, engine)));
  return absl::OkStatus();
}

}  // namespace millrace
