#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "native/base/loop.h"
#include "native/cli/input/arrivals.h"
#include "native/cli/input/input.h"

namespace millrace {

// Reads sources into Arrivals, which it closes when all have ended. Any thread may use it.
class LiveSources {
 public:
  // Throws if it cannot listen where it should.
  LiveSources(std::vector<Address> addresses, Liveness liveness);
  ~LiveSources();

  Arrivals& arrivals() { return arrivals_; }
  const Address& address(size_t source) const { return addresses_[source]; }

  // Whether this source gives one input and no more, so that a fault in that is the run's.
  bool IsSingle(size_t source) const;

  // One that is watched for ever is read past a mark that is only final.
  EndMark end_mark(size_t source) const;

  // Ends a connection that has given all that it has.
  void HangUp(size_t source);

  // After a stop: a broker that never answered must not pass for one that had nothing.
  absl::Status TakeUnanswered();

  // For a feed of events to resume from.
  void NoteEventsEnded(size_t source, EventProgress progress);

  // Tells once of a fault, if it is one, that reading goes on from.
  void Warn(size_t source, const absl::Status& fault);

  std::vector<std::string> TakeOverTroubles();

 private:
  class Running;
  class Sink;

  Task<> ReadAll();
  void NoteAwaited(size_t source, bool is_awaited);
  void NoteTrouble(size_t source, std::string trouble);

  const std::vector<Address> addresses_;
  const Liveness liveness_;
  Arrivals arrivals_;

  std::mutex mutex_;
  std::map<size_t, EventProgress> ended_events_;  // Until their sinks take them.
  std::map<size_t, std::string> warnings_;
  std::map<size_t, std::string> troubles_;
  bool tells_troubles_ = true;
  std::set<size_t> awaited_;

  Loop loop_;
  std::vector<std::unique_ptr<Running>> running_;
  TaskGroup tasks_;
};

}  // namespace millrace
