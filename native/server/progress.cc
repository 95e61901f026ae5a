#include "native/server/progress.h"

#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"

namespace millrace {

CommandRecord::CommandRecord(Database& database, const std::string& id, std::string_view name)
    : key_{std::string(kCommandKind), id}, record_(FindCommand(database, key_)) {
  if (record_.is_null()) record_ = Json::Object({{"name", name}});
  if (record_["name"].text() == name) return;
  throw Failure(BadOption("the id ", Quoted(id), " is that of an earlier command, ",
                          Quoted(record_["name"].text())));
}

Json CommandRecord::Add(Json event) {
  ReplayBuffer buffer(record_["progress"]);
  const uint64_t before = is_new() ? 0 : last_event()["seq"].count();
  if (const Json& stall = record_["stall"]; !stall.is_null()) {
    Json passed = last_event();
    passed.Set("error", stall["error"]);
    buffer.Add(std::move(passed));
    record_ = record_.Without({"stall"});
  }
  buffer.Add(std::move(event));
  record_.Set("progress", buffer.ToJson());
  if (finished()) record_ = record_.Without({"args"});
  return buffer.After(before);
}

void CommandRecord::Save(Database& database) const {
  RecordCommand(database, key_, record_, finished() || !record_["stall"].is_null(), WallClockMs());
}

Json DoneEvent(Json result) {
  return Json::Object({{"type", "done"}, {"result", std::move(result)}});
}

Json OutcomeOf(const Json& terminal_event) {
  if (terminal_event["error"].is_object()) throw Failure(FailureFromJson(terminal_event["error"]));
  return terminal_event["result"];
}

}  // namespace millrace
