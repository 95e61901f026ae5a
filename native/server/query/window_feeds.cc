#include "native/server/query/window_feeds.h"

#include <utility>

#include "core/base/text/text.h"
#include "native/server/query/answer_encoding.h"
#include "native/server/query/pacer.h"
#include "native/server/query/queries.h"

namespace millrace {
namespace {

// A window that is dropped and made again within this keeps its watchers.
constexpr double kAbsenceMs = 2000;

}  // namespace

WindowFeed::WindowFeed(ServerContext& context, ServedStream& stream, std::string window,
                       Json options)
    : context_(context),
      stream_(stream),
      window_(std::move(window)),
      options_(std::move(options)),
      updates_(Must(context.flows().MakeHub<Update>())) {}

Task<WindowFeed::Update> WindowFeed::Snapshot() {
  const Turns::Turn turn = co_await TurnToRead(context_, stream_, window_);
  co_await Refresh();
  Loop& loop = is_large_ ? context_.answer_loop() : context_.NextInputLoop();
  Push snapshot = co_await loop.Call([this] { return MakeSnapshot(); });
  co_return Update{last_update_, std::move(snapshot)};
}

Task<> WindowFeed::Run(std::shared_ptr<WindowFeed> feed, size_t& feeds) {
  ++feeds;
  double last_found_ms = SteadyClockMs();
  for (Pacer pacer; feed.use_count() > 1; co_await Sleep(pacer.wait_ms(feeds))) {
    const Turns::Turn turn = co_await TurnToRead(feed->context_, feed->stream_, feed->window_);
    pacer.Begin();
    absl::Status fault = co_await Settled(feed->Refresh());
    pacer.End();
    if (!absl::IsNotFound(fault)) {
      last_found_ms = SteadyClockMs();
    } else if (SteadyClockMs() - last_found_ms < kAbsenceMs) {
      continue;
    } else {
      fault = Closed("the window ", Quoted(feed->window_), " has been dropped");
    }
    if (!fault.ok()) feed->updates_.Publish({.fault = fault});
  }
  --feeds;
}

// A window that is redefined between the first two steps is found to have been next time.
Task<> WindowFeed::Refresh() {
  const ReadSpec read = Must(ReadSpec::Parse(options_));
  const std::optional<WindowVersion> version =
      co_await stream_.Call([&](const StreamState& state) -> std::optional<WindowVersion> {
        const uint64_t id = state.FindWindow(window_).id;
        if (id == shown_.window_id && state.revision() == shown_.revision &&
            SteadyClockMs() < stale_at_ms_)
          return std::nullopt;
        return WindowVersion{id, state.revision(), SteadyClockMs()};
      });
  if (!version) co_return;
  const Result result = co_await stream_.ReadWindow(window_, read);
  Loop& loop = LoopToWrite(context_, result);
  is_large_ = &loop == &context_.answer_loop();
  co_await loop.Call([&] { Publish(*version, result); });
}

void WindowFeed::Publish(const WindowVersion& version, const Result& result) {
  // A key's type is not known until its field has come.
  std::string columns = result.schema.ToJson().Write();
  const bool redefined = version.window_id != shown_.window_id || columns != columns_;
  std::vector<std::string> rows = AsJsonRows(result);
  if (redefined) revisions_.emplace(context_.NewGeneration());
  shown_ = version;
  stale_at_ms_ = version.at_ms + result.info.steady_ms;
  const std::optional<std::string> frame = revisions_->Revise(std::move(rows));
  if (redefined) {
    columns_ = std::move(columns);
    updates_.Publish({++last_update_, MakeSnapshot()});
  } else if (frame) {
    updates_.Publish({++last_update_, MakePush("frame", *frame)});
  }
}

Push WindowFeed::MakeSnapshot() const {
  return MakePush("columns", absl::StrCat(columns_, R"(,"snapshot":)", revisions_->Snapshot()));
}

std::shared_ptr<WindowFeed> WindowFeeds::Join(ServedStream& stream, const std::string& window,
                                              const Json& options) {
  std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<WindowFeed>& known =
      feeds_[Json::Array({stream.config().name, window, options.Write()}).Write()];
  std::shared_ptr<WindowFeed> feed = known.lock();
  if (feed != nullptr) return feed;
  known = feed = std::make_shared<WindowFeed>(context_, stream, window, options);
  context_.front().Spawn(WindowFeed::Run(feed, feeds_of_stream_[&stream]));
  return feed;
}

}  // namespace millrace
