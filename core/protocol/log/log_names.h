#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/protocol/log/log_host.h"

namespace millrace {

// Without ".gz" or the like.
std::string_view WithoutPacking(std::string_view name);

// What a file is, if its name is that of some log's rotation.
struct Rotation {
  // `is_log(name, is_surely)` says whether there is such a log. `is_surely` if the file's name
  // could hardly be anything else.
  static std::optional<Rotation> Of(std::string_view name,
                                    absl::FunctionRef<bool(const std::string&, bool)> is_log);

  std::string log;
  int number = 0;  // It has none if it is dated.
};

// Says which files are a log's by their names alone. For app.log:
//
//   app.log.2  app.log.gz  app.log-20260131.gz  app.2.log  app-2026-01-31.log     rotated
//   app-2.log                                                                     possible
//   app.log.old  app-errors.log                                                   alike
//
// One that is only possible may be another writer's log. So may whatever differs only in its
// date or number from the target of a link. Both are rotated once a file of this log has had such a
// name.
class LogNames {
 public:
  enum class Kinship : uint8_t { kNone, kAlike, kPossible, kRotated };

  // `paths` are LogHost's, and `last` is where the file being read was last seen, if anywhere.
  LogNames(std::vector<LogPath> paths, const LogPath& last);

  Kinship KinshipOf(const LogPath& path) const;

  // The 2 of app.log.2. A date is no number.
  std::optional<int> NumberOf(const LogPath& path) const;

  // Each folder to look in, with what all names of any kinship start with there.
  std::vector<LogPath> Prefixes() const;

 private:
  std::vector<LogPath> paths_;
  LogPath linked_series_;  // That of the target, if the log is a link.
  LogPath own_series_;     // That of `last`, if it needs telling.
};

}  // namespace millrace
