#include "native/server/commands.h"

#include <utility>

#include "core/base/text/text.h"
#include "native/server/names.h"

namespace millrace {

// The recording of a command that is one transaction. It is used on the journal's thread.
class Commands::Once {
 public:
  Once(std::string id, std::string name) : id_(std::move(id)), name_(std::move(name)) {}

  bool IsWanted(Database& database) {
    record_.emplace(database, id_, name_);
    was_new_ = record_->is_new();
    return was_new_;
  }

  void Finish(Database& database, Json result) {
    record_->Add(DoneEvent(std::move(result)));
    record_->Save(database);
  }

  bool was_new() const { return was_new_; }
  const Json& terminal_event() const { return record_->last_event(); }

 private:
  std::string id_;
  std::string name_;
  std::optional<CommandRecord> record_;
  bool was_new_ = false;
};

Task<Json> Commands::Run(std::string name, Json args, std::string id, std::stop_token waiting) {
  Must(CheckName("command's id", id));
  if (name == "load") co_return co_await loads_.Run(id, std::move(args), std::move(waiting));
  Once once(id, name);
  std::optional<uint64_t> deleted;
  if (name == "append") {
    co_await Append(args, once);
  } else if (name == "delete") {
    deleted = co_await Delete(args, once);
  } else if (name == "createWindow" || name == "dropWindow") {
    co_await DefineWindow(args, name == "dropWindow", once);
  } else {
    throw Failure(
        NoSuch("command", name, {"append", "createWindow", "delete", "dropWindow", "load"}));
  }
  if (once.was_new()) progress_.events().Publish({id, once.terminal_event()});
  co_return deleted ? Json::Object({{"rows", *deleted}}) : OutcomeOf(once.terminal_event());
}

Task<> Commands::Append(const Json& args, Once& once) {
  Options options(args, "the command 'append'");
  const std::optional<std::string> name = options.Text("topic");
  if (!name) options.Refuse("topic", "a topic's name");
  const Json& given = options.Any("events");
  if (!given.is_array()) options.Refuse("events", "an array");
  Must(options.Finish());
  const ServedTopic& topic = catalog_.Topic(*name);
  if (name == kAlertsTopic)
    throw Failure(WithCode("FORBIDDEN", "only the server appends to the topic 'alerts'"));

  co_await context_.journal().Write([&](Database& database) {
    if (!once.IsWanted(database)) return;
    std::vector<std::string> events;
    events.reserve(given.items().size());
    for (const Json& event : given.items()) events.push_back(event.Write());
    const auto [first, last] = topic.log.Append(database, events, WallClockMs());
    once.Finish(database, Json::Object({{"first", first}, {"last", last}}));
  });
  if (once.was_new()) topic.appended.Publish({});
}

// It is recorded before its rows are counted, so only the first answer has their number.
Task<std::optional<uint64_t>> Commands::Delete(const Json& args, Once& once) {
  Options options(args, "the command 'delete'");
  const std::optional<std::string> stream = options.Text("stream");
  const std::optional<std::string> where = options.Text("where");
  if (!stream) options.Refuse("stream", "a stream's name");
  if (!where) options.Refuse("where", "a condition");
  const Json& parameters = options.Object("params");
  Must(options.Finish());
  ServedStream& served = catalog_.Stream(*stream);
  Must(served.config().spec.CheckTakesInput());
  co_return co_await served.Delete({*where, parameters},
                                   {[&](Database& database) { return once.IsWanted(database); },
                                    [&](Database& database, const StreamMetrics&) {
                                      once.Finish(database, Json::Object({{"rows", Json()}}));
                                    }});
}

Task<> Commands::DefineWindow(const Json& args, bool drop, Once& once) {
  const Json address = Json::Object({{"stream", args["stream"]}, {"name", args["name"]}});
  Options options(drop || !args.is_object() ? args : address,
                  drop ? "the command 'dropWindow'" : "the command 'createWindow'");
  const std::optional<std::string> stream = options.Text("stream");
  const std::optional<std::string> name = options.Text("name");
  if (!stream) options.Refuse("stream", "a stream's name");
  if (!name) options.Refuse("name", "a name for the window");
  Must(options.Finish());
  Must(CheckName("window", *name));
  co_await catalog_.Stream(*stream).Define(
      *name, drop ? Json() : args.Without({"stream", "name"}),
      {[&](Database& database) { return once.IsWanted(database); },
       [&](Database& database, const StreamMetrics&) { once.Finish(database, address); }});
}

Task<Json> Commands::Replay(std::string id) {
  const Json record = co_await context_.journal().Read(
      [&](Database& database) { return FindCommand(database, {std::string(kCommandKind), id}); });
  Json events = record["progress"];
  if (!record["stall"].is_null() && !loads_.IsRunning(id)) events.Push(record["stall"]);
  co_return events;
}

}  // namespace millrace
