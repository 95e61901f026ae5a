#include "native/server/streams/configured_query.h"

#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/clock.h"
#include "native/base/terminal_text.h"
#include "native/journal/stream_log.h"

namespace millrace {

ConfiguredQuery::ConfiguredQuery(ServerContext& context, const ViewConfig& view)
    : context_(context),
      name_(view.spec.name),
      spec_(view.spec),
      reads_(view.reads),
      durable_(view.durable),
      is_view_(true) {}

ConfiguredQuery::ConfiguredQuery(ServerContext& context, const StreamConfig& stream)
    : context_(context),
      name_(stream.name),
      spec_(*stream.spec.query),
      reads_(stream.reads),
      durable_(stream.durable),
      is_view_(false) {}

Json ConfiguredQuery::Definition() const {
  return Json::Object({{"view", is_view_},
                       {"sql", spec_.sql.text},
                       {"params", spec_.sql.parameters},
                       {"timeZone", spec_.sql.zone.name()},
                       {"streams", Json::Array(reads_)}});
}

std::string ConfiguredQuery::Title() const {
  return absl::StrCat(is_view_ ? "the view " : "the query of the stream ", Quoted(name_));
}

absl::Status ConfiguredQuery::Begin(runtime::Id output, runtime::ViewStart start) {
  start.is_saved = durable_;
  runtime::Id id = 0;
  const auto call = [&](runtime::Engine& engine) {
    return is_view_ ? engine.AddView(spec_, WallClockMs(), std::move(start))
                    : engine.StartQuery(output, WallClockMs(), std::move(start));
  };
  MR_RETURN_IF_ERROR(context_.engine().Run(call, [&](runtime::Id begun) { id = begun; }).status());
  id_ = id;
  return absl::OkStatus();
}

void ConfiguredQuery::Resume(runtime::Id output) {
  Database& database = context_.journal().database();
  std::optional<SavedState> saved = SavedState::Load(database, SavedState::Kind::kQuery, name_);
  if (!durable_ || !saved) return;
  has_changed_ = saved->definition.Write() != Definition().Write() ||
                 !Begin(output, {.saved = std::make_shared<std::string>(std::move(saved->bytes)),
                                 .has_rows = StreamLog(name_).CountRows(database) > 0})
                      .ok();
}

void ConfiguredQuery::Start(runtime::Id output) {
  if (id_ != 0 || !failure_.ok()) return;
  const bool has_rows =
      !is_view_ && durable_ && StreamLog(name_).CountRows(context_.journal().database()) > 0;
  failure_ = Within(Title() + " could not start", Begin(output, {.has_rows = has_rows}));
  if (has_changed_) Must(failure_);
  if (!failure_.ok()) {
    context_.engine().Update([&](runtime::Engine& engine) { engine.NoteError(output, failure_); });
    return LogFailure(failure_);
  }
  if (has_rows && has_changed_) {
    context_.config().CheckMayDiscard(
        name_, Title() + " has changed, and would lose the rows that it has yet to give",
        "undo the change, make it in a stream of another name");
  }
  if (has_rows) return Log(Title() + " starts again, with the rows that come from now on");
  if (!has_changed_ || !is_view_) return;

  const runtime::ViewRead read{
      .options = {{.limit = 0}}, .now = WallClockMs(), .lets_time_pass = false};
  const ResultInfo info = Must(context_.engine().Run([&](runtime::Engine& engine) {
                            return engine.ReadView(id_, read);
                          })).result.info;
  if (!info.partial || !info.view->is_kept_up) return;
  context_.config().CheckMayDiscard(
      name_, Title() + " has changed, and would lose totals that the rows kept cannot rebuild",
      "undo the change, make it in a view of another name");
  Log(Title() + " starts again from the rows kept");
}

}  // namespace millrace
