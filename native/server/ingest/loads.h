#pragma once

#include <map>
#include <memory>
#include <string>

#include "native/server/catalog.h"
#include "native/server/progress.h"

namespace millrace {

// The command `load`, which unlike the others takes many transactions. It goes on whether or not
// its caller waits, and after a restart. This belongs to the front loop.
class Loads {
 public:
  Loads(ServerContext& context, Catalog& catalog, const Progress& progress)
      : context_(context),
        catalog_(catalog),
        progress_(progress),
        tasks_(context.front().executor()) {}

  // Takes up those that were under way when the server last stopped.
  Task<> Resume();

  // Starts the load, or joins it, and gives its result. Stopping `waiting` ends only the wait.
  Task<Json> Run(std::string id, Json args, std::stop_token waiting);

  bool IsRunning(const std::string& id) const { return running_.contains(id); }

  // Stops it for good, if it is under way. Rows that it has stored stay.
  void Abort(const std::string& id);

  // Stops them all, so that they resume at the next start.
  Task<> Suspend();

 private:
  class Load;

  std::shared_ptr<Load> Start(const std::string& id, const Json& args);
  Task<> Keep(std::string id, std::shared_ptr<Load> load);

  ServerContext& context_;
  Catalog& catalog_;
  const Progress& progress_;
  std::map<std::string, std::shared_ptr<Load>> running_;
  TaskGroup tasks_;
  bool suspending_ = false;
};

}  // namespace millrace
