// A command's record is {name, args, progress, stall}, and its result is the last event of that
// progress, so the two cannot disagree.

#pragma once

#include <string>
#include <string_view>

#include "core/protocol/replay_buffer.h"
#include "native/journal/records.h"
#include "native/server/server_context.h"

namespace millrace {

inline constexpr std::string_view kCommandKind = "command";

class CommandRecord {
 public:
  // Throws if `id` is that of a command with another name.
  CommandRecord(Database& database, const std::string& id, std::string_view name);

  bool is_new() const { return record_["progress"].is_null(); }
  bool finished() const { return !is_new() && IsTerminal(last_event()); }
  const Json& last_event() const { return record_["progress"].items().back(); }

  // Kept only while it may have to be resumed.
  const Json& args() const { return record_["args"]; }
  void set_args(Json args) { record_.Set("args", std::move(args)); }

  // Returns the events that this adds, each with its `seq`.
  Json Add(Json event);

  // Ends it for now with `failure`, so that only sending its id again resumes it. The next Add()
  // makes that an ordinary event.
  void Stall(Json failure) { record_.Set("stall", std::move(failure)); }

  void Save(Database& database) const;

 private:
  CommandKey key_;
  Json record_;
};

Json DoneEvent(Json result);

// The result, or else it throws the error.
Json OutcomeOf(const Json& terminal_event);

// The fan-out point of commands' progress. Events that are recorded have a `seq`, and those of a
// load's sources, which are not, have none.
class Progress {
 public:
  struct Event {
    std::string id;
    Json event;
  };

  explicit Progress(const ServerContext& context)
      : events_(Must(context.flows().MakeHub<Event>())) {}

  const Hub<Event>& events() const { return events_; }

 private:
  Hub<Event> events_;
};

}  // namespace millrace
