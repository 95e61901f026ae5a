#pragma once

#include <stop_token>
#include <string>

#include "native/server/ingest/loads.h"

namespace millrace {

// The commands that clients send by name. Each is recorded under its id in the transaction that
// does its work, so the same id again gives the same result and does nothing. One that is refused
// leaves no trace. This belongs to the front loop.
class Commands {
 public:
  Commands(ServerContext& context, Catalog& catalog)
      : context_(context),
        catalog_(catalog),
        progress_(context),
        loads_(context, catalog, progress_) {}

  // Stopping `waiting` ends the wait for a load, and not the load.
  Task<Json> Run(std::string name, Json args, std::string id, std::stop_token waiting);

  // The events kept of a command, as an array.
  Task<Json> Replay(std::string id);

  const Progress& progress() const { return progress_; }
  Loads& loads() { return loads_; }

 private:
  class Once;

  Task<> Append(const Json& args, Once& once);
  Task<std::optional<uint64_t>> Delete(const Json& args, Once& once);
  Task<> DefineWindow(const Json& args, bool drop, Once& once);

  ServerContext& context_;
  Catalog& catalog_;
  Progress progress_;
  Loads loads_;
};

}  // namespace millrace
