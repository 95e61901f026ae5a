#include "native/server/query/window_feeds.h"

#include <utility>

#include "core/base/text/text.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/server/query/pacer.h"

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

Task<WindowFeed::Update> WindowFeed::Snapshot() { return stream_.loop().Run(RefreshedSnapshot()); }

Task<WindowFeed::Update> WindowFeed::RefreshedSnapshot() {
  co_await Refresh();
  co_return Update{last_update_, MakeSnapshot()};
}

Task<> WindowFeed::Run(std::shared_ptr<WindowFeed> feed, size_t& feeds) {
  ++feeds;
  double last_found_ms = SteadyClockMs();
  for (Pacer pacer; feed.use_count() > 1; co_await Sleep(pacer.wait_ms(feeds))) {
    pacer.Begin();
    absl::Status fault = co_await Settled(feed->stream_.loop().Run(feed->Refresh()));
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

Task<> WindowFeed::Refresh() {
  const StreamState& state = stream_.state();
  const uint64_t window_id = state.FindWindow(window_).id;
  const uint64_t revision = state.revision();
  if (window_id == window_id_ && revision == revision_read_ && SteadyClockMs() < stale_at_ms_)
    co_return;
  const ReadSpec read = Must(ReadSpec::Parse(options_));
  const double begun_ms = SteadyClockMs();
  const uint64_t reading = ++readings_begun_;
  const Result result = co_await state.Read(window_, read);
  if (reading < reading_shown_) co_return;
  // A key's type is not known until its field has come.
  std::string columns = result.schema.ToJson().Write();
  const bool redefined = window_id != window_id_ || columns != columns_;

  std::vector<std::string> rows = JsonRows(result.schema, result.frame);
  size_t bytes = 0;
  for (const std::string& row : rows) bytes += row.size();
  if (bytes > kMaxAnswerBytes)
    throw Failure(LimitExceeded("the window's rows pass the limit of 64 MiB; give a 'limit'"));

  if (redefined) revisions_.emplace(context_.NewGeneration());
  reading_shown_ = reading;
  window_id_ = window_id;
  revision_read_ = revision;
  stale_at_ms_ = begun_ms + result.info.steady_ms;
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
