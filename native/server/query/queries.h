// What a client can ask of a stream's rows and windows. The engine's workers do the work.

#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "native/server/catalog.h"

namespace millrace {

// A snapshot, which the engine keeps for as long as this lasts.
class HeldRows {
 public:
  HeldRows(ThreadedEngine& engine, runtime::Id id);
  HeldRows(const HeldRows&) = delete;
  ~HeldRows();

  const runtime::Id id;
  const Schema schema;

 private:
  ThreadedEngine& engine_;
};

// Each is of the rows kept now, unless it is given `from`. Options are as the protocol has them.
Task<std::shared_ptr<const HeldRows>> HoldRows(ServedStream& stream,
                                               std::shared_ptr<const HeldRows> from, Json derive);
Task<Result> RunQuery(ServerContext& context, ServedStream& stream,
                      std::shared_ptr<const HeldRows> from, Json query, std::stop_token stop);

// It can name only the server's streams.
Task<Result> RunSql(ServerContext& context, const Catalog& catalog, std::string text, Json options,
                    std::stop_token stop);

// The turn must be held until the result has been written and freed.
Task<Turns::Turn> TurnToRead(ServerContext& context, const ServedStream& stream,
                             const std::string& window);

}  // namespace millrace
