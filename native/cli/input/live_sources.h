#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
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

  Arrivals& arrivals() { return *arrivals_; }
  const Address& address(size_t source) const { return addresses_[source]; }

  // Whether this source gives one input and no more, so that a fault in that is the run's.
  bool IsSingle(size_t source) const;

  // Ends a connection that has given all that it has.
  void HangUp(size_t source);

  // For a feed of events to resume from.
  void NoteEventId(size_t source, std::string id);

  std::vector<std::string> TakeOverTroubles();

 private:
  class Sink;

  Task<> ReadAll();
  Task<> Read(size_t source);
  Task<> ReadFile(size_t source);
  Task<> Follow(size_t source);
  Task<> Connect(size_t source);
  Task<> Listen(size_t source);
  Task<> ReadSender(Sender sender, boost::asio::ip::tcp::socket socket);
  Task<> Room();
  void NoteTrouble(size_t source, std::string trouble);

  const std::vector<Address> addresses_;
  const Liveness liveness_;
  const std::shared_ptr<Arrivals> arrivals_ = std::make_shared<Arrivals>();

  std::mutex mutex_;
  std::map<size_t, std::string> event_ids_;
  std::map<size_t, std::string> troubles_;
  bool tells_troubles_ = true;

  Loop loop_;
  std::map<size_t, boost::asio::ip::tcp::acceptor> acceptors_;
  std::map<size_t, std::stop_source> hang_ups_;
  std::stop_source stop_;
  TaskGroup tasks_;
};

}  // namespace millrace
