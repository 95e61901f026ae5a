#include "native/server/query_check.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/threaded_engine.h"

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

}  // namespace

absl::Status CheckQueries(const Config& config) {
  const auto has_query = [](const StreamConfig& stream) { return stream.spec.query.has_value(); };
  if (config.views.empty() && std::ranges::none_of(config.streams, has_query))
    return absl::OkStatus();
  ThreadedEngine engine({});
  for (const StreamConfig& stream : config.streams) {
    const auto create = [&](runtime::Engine& core) {
      return core.CreateStream(std::make_shared<StreamSpec>(stream.spec));
    };
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat("stream ", Quoted(stream.name)), engine.Run(create).status()));
  }
  for (const ViewConfig& view : config.views)
    MR_RETURN_IF_ERROR(
        Within(absl::StrCat("view ", Quoted(view.spec.name)), CheckView(view, engine)));
  return absl::OkStatus();
}

}  // namespace millrace
