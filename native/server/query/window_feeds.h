#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/protocol/revisions.h"
#include "native/server/streams/stream.h"

namespace millrace {

// One reading of one window, kept current for all who watch it: each change is read, compared
// and written once, however many they are. It belongs to the front loop.
class WindowFeed {
 public:
  struct Update {
    uint64_t number = 0;  // A snapshot covers all updates up to its own.
    Push push;
    absl::Status fault;  // For one with no push.
  };

  WindowFeed(ServerContext& context, ServedStream& stream, std::string window, Json options);

  // The rows as they are now.
  Task<Update> Snapshot();

  const Hub<Update>& updates() const { return updates_; }

  // Publishes changes until it holds the only reference to `feed`, which is one of `feeds`.
  static Task<> Run(std::shared_ptr<WindowFeed> feed, size_t& feeds);

 private:
  // The window as the stream has it at one moment.
  struct WindowVersion {
    uint64_t window_id = 0;
    uint64_t revision = 0;
    double at_ms = 0;
  };

  // Only who has the turn to read the window may call these, or use the last group of members.
  Task<> Refresh();
  void Publish(const WindowVersion& version, const Result& result);
  Push MakeSnapshot() const;

  ServerContext& context_;
  ServedStream& stream_;
  const std::string window_;
  const Json options_;
  Hub<Update> updates_;

  uint64_t last_update_ = 0;
  WindowVersion shown_;
  bool is_large_ = false;
  double stale_at_ms_ = 0;  // The clock alone may have changed the rows by then.
  std::string columns_;
  std::optional<Revisions> revisions_;
};

// The feeds that someone is watching.
class WindowFeeds {
 public:
  explicit WindowFeeds(ServerContext& context) : context_(context) {}

  std::shared_ptr<WindowFeed> Join(ServedStream& stream, const std::string& window,
                                   const Json& options);

 private:
  ServerContext& context_;
  std::map<std::string, std::weak_ptr<WindowFeed>> feeds_;
  std::map<const ServedStream*, size_t> feeds_of_stream_;
};

}  // namespace millrace
