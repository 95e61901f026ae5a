// A command's record is {name, args, progress}, and its result is the last event of that progress,
// so the two cannot disagree.

#pragma once

#include <string>
#include <string_view>

#include "core/live/replay_buffer.h"
#include "native/journal/records.h"
#include "native/server/plant.h"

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

  // Returns the event with its `seq`.
  Json Add(Json event);
  void Save(Database& database) const;

 private:
  CommandKey key_;
  Json record_;
};

Json DoneEvent(Json result);

// The result, or else it throws the error.
Json OutcomeOf(const Json& terminal_event);

// The fan-out points of commands' progress. It belongs to the front loop.
class Progress {
 public:
  struct Event {
    std::string id;
    Json event;
  };

  explicit Progress(const Plant& plant)
      : recorded_(Must(plant.flows().MakeHub<Event>())),
        of_sources_(Must(plant.flows().MakeHub<Event>())) {}

  const Hub<Event>& recorded() const { return recorded_; }
  const Hub<Event>& of_sources() const { return of_sources_; }

 private:
  Hub<Event> recorded_;
  Hub<Event> of_sources_;
};

}  // namespace millrace
