#include "native/server/query/served_view.h"

#include <algorithm>
#include <utility>

#include "native/server/streams/stream_state.h"

namespace millrace {

Task<std::shared_ptr<ServedView>> ServedView::Open(ServerContext& context, ViewSpec spec) {
  runtime::Id id = 0;
  co_await Ask(context.engine(), [&](runtime::Engine& engine) {
    absl::StatusOr<runtime::Id> call = engine.AddView(spec, WallClockMs());
    id = call.value_or(0);
    return call;
  });
  co_return std::make_shared<ServedView>(context, std::move(spec), id);
}

ServedView::ServedView(ServerContext& context, ViewSpec spec, runtime::Id id, absl::Status failure)
    : context_(context), spec_(std::move(spec)), id_(id), failure_(std::move(failure)) {
  context.Observe(id, [this](const runtime::Event& /*change*/) { ++revision_; });
}

ServedView::~ServedView() {
  context_.Observe(id_, nullptr);
  context_.engine()
      .Start([&](runtime::Engine& core) { return core.Close(id_); }, nullptr)
      .IgnoreError();
}

Task<Turns::Turn> ServedView::TurnToRead() const {
  return context_.readings().Take(absl::StrCat(id_));
}

Task<runtime::SharingPtr> ServedView::Gather(ReadSpec read, double now) const {
  return context_.Gather({PartQuery::View{spec_, std::move(read)}, now});
}

// Only the journal's ticks may move its watermark, or a replay would differ.
Task<runtime::Answer> ServedView::Read(ReadSpec read, double now,
                                       runtime::SharingPtr sharing) const {
  Must(failure_);
  const runtime::ViewRead how{.options = std::move(read),
                              .now = now,
                              .lets_time_pass = false,
                              .sharing = std::move(sharing)};
  co_return co_await Ask(context_.engine(),
                         [&](runtime::Engine& engine) { return engine.ReadView(id_, how); });
}

Task<Result> ServedView::Read(ReadSpec read) {
  const double begun_ms = SteadyClockMs();
  const double now = WallClockMs();
  if (context_.peers() != nullptr) GoStaleBy(begun_ms + Peers::kFreshMs);
  runtime::SharingPtr sharing = co_await Gather(read, now);
  Result result = (co_await Read(std::move(read), now, std::move(sharing))).result;
  GoStaleBy(begun_ms + result.info.steady_ms);
  co_return result;
}

uint64_t ServedView::Revision() {
  if (SteadyClockMs() < stale_at_ms_) return revision_;
  stale_at_ms_ = kInfinity;
  return ++revision_;
}

}  // namespace millrace
