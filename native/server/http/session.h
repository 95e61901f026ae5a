#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "native/server/http/access.h"
#include "native/server/http/call.h"
#include "native/server/ingest/pushed_input.h"
#include "native/server/query/queries.h"
#include "native/server/services.h"

namespace millrace {

// One client on /ws, which docs/reference/server-protocol.md describes. Each request is a task of
// its own.
class Session {
 public:
  Session(Services& services, std::shared_ptr<Peer> peer, Access access);

  // Until the client has gone. After `stop`, it answers what it has begun and says goodbye.
  Task<> Run(std::stop_token stop);

 private:
  struct Operation {
    std::string_view name;
    Task<> (Session::*serve)(CallPtr);
    bool lasts = false;  // It may go on for ever, and so must not hold up other requests.
    bool writes = false;
  };

  struct Open {
    CallPtr call;
    bool lasts = false;
  };

  static const Operation& FindOperation(const std::string& name);

  Task<> Attend(std::stop_token stop);
  void Take(std::string_view message);
  void Begin(Json request, std::string_view body);
  Task<> Serve(const Operation& operation, CallPtr call);
  size_t CountOpen(bool lasting) const;

  Task<> Command(CallPtr call);
  Task<> Abort(CallPtr call);
  Task<> PushChunk(CallPtr call);
  Task<> Acknowledge(CallPtr call);
  Task<> Statistics(CallPtr call);
  Task<> Replay(CallPtr call);
  Task<> Ask(CallPtr call);
  Task<> AskSql(CallPtr call);
  Task<> Read(CallPtr call);
  Task<> Hold(CallPtr call);
  Task<> View(CallPtr call);
  Task<> Watch(CallPtr call);
  Task<> Status(CallPtr call);
  Task<> RaisedAlerts(CallPtr call);
  Task<> CommandProgress(CallPtr call);
  Task<> SourceProgress(CallPtr call);
  Task<> Events(CallPtr call);

  ServedStream& StreamOf(const Call& call);
  std::shared_ptr<const HeldRows> SnapshotOf(const Call& call);
  Task<std::shared_ptr<ServedView>> ViewOf(const Call& call);
  Task<> Scan(const Call& call, Task<Result> query);
  Task<> SendResult(const Call& call, const Result& result, Json head);

  Services& services_;
  std::shared_ptr<Peer> peer_;
  Access access_;
  TaskGroup tasks_;
  std::map<uint64_t, Open> open_;
  AsyncEvent changed_;
  bool ending_ = false;

  std::map<uint64_t, std::pair<ServedStream*, std::shared_ptr<const HeldRows>>> snapshots_;
  std::map<uint64_t, std::shared_ptr<ServedView>> views_;  // Null while it is being made.
  std::map<ServedStream*, std::pair<std::string, std::unique_ptr<PushedInput>>> pushed_;
  size_t scans_ = 0;
  Turns readings_;
  bool pushing_ = false;
};

}  // namespace millrace
