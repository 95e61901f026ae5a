#include "native/server/streams/window_changes.h"

#include <algorithm>
#include <map>
#include <string>

#include "core/base/text/text.h"
#include "core/runtime/live/window_definition.h"
#include "native/base/terminal_text.h"

namespace millrace {
namespace {

using Definitions = std::map<std::string, Json>;

// The entry as the configuration would have it. One that has gone from there, while its like has
// come under a new name, has been renamed, and is taken out of `added`.
WindowChanges::Entry Reconfigure(WindowChanges::Entry entry, const Definitions& configured,
                                 Definitions& added) {
  const auto found = configured.find(entry.name);
  const Json now = found == configured.end() ? Json() : found->second;
  if (now.Write() == entry.configured.Write()) return entry;
  const auto like = std::ranges::find_if(added, [&](const auto& each) {
    return now.is_null() && !entry.definition.is_null() &&
           WindowDefinition::GatherAlike(entry.definition, each.second);
  });
  entry.definition = entry.configured = like == added.end() ? now : like->second;
  if (like != added.end()) entry.name = added.extract(like).key();
  return entry;
}

}  // namespace

WindowChanges WindowChanges::Between(const std::vector<Entry>& stored, const StreamConfig& config,
                                     const StreamSpec& columns, bool same_clock) {
  Definitions added = config.windows;
  for (const Entry& old : stored) added.erase(old.name);

  WindowChanges changes;
  for (const Entry& old : stored) {
    Entry entry = Reconfigure(old, config.windows, added);
    const absl::Status fault = WindowDefinition::Parse(entry.definition, columns).status();
    if (!entry.definition.is_null() && !fault.ok()) {
      Log(absl::StrCat("the window ", Quoted(entry.name), " of ", Quoted(config.name),
                       " no longer fits its stream: ", fault.message(), "; it was ",
                       entry.definition.Write()));
      entry.definition = entry.configured;
    }
    const bool totals_hold = !old.definition.is_null() &&
                             (same_clock || !old.definition["timeColumn"].is_null()) &&
                             WindowDefinition::Parse(old.definition, columns).ok();
    if (totals_hold && !entry.definition.is_null() &&
        WindowDefinition::GatherAlike(old.definition, entry.definition)) {
      changes.to_restore.push_back(entry);
      if (entry.name != old.name || entry.configured.Write() != old.configured.Write())
        changes.to_amend.push_back(entry);
      continue;
    }
    if (entry.name != old.name) changes.to_define.push_back({.name = old.name});
    if (config.durable && !old.definition.is_null()) {
      changes.at_risk.push_back(entry);
      if (totals_hold) changes.to_restore.push_back(old);
    } else {
      changes.to_define.push_back(entry);
    }
  }
  for (const auto& [name, definition] : added)
    changes.to_define.push_back({.name = name, .definition = definition, .configured = definition});
  return changes;
}

}  // namespace millrace
