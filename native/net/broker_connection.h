#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/base/padded_buffer.h"
#include "native/base/task.h"
#include "native/net/broker_address.h"

namespace millrace {

class ClientSocket;

// One connection to a broker, whose protocol a subclass speaks. It reads, writes and pings beside
// its user's task. It never retries, and belongs to one loop.
class BrokerConnection {
 public:
  explicit BrokerConnection(BrokerAddress address);
  BrokerConnection(const BrokerConnection&) = delete;
  virtual ~BrokerConnection();

  // Connects to any of the hosts, runs `use`, and closes. It may be called once.
  Task<> Run(std::stop_token stop, std::function<Task<>()> use);

  // Looks at `done` whenever something has been read, and returns false after `ms`. It throws once
  // the connection is lost or stopped.
  Task<bool> Until(std::function<bool()> done, double ms = kInfinity);

  Task<> UntilItEnds();

  // Waits until all that was sent has left, even after a stop, but not for long.
  Task<> Drain();

  // For one that reads a feed. `pace` is awaited after each read, and so is the backpressure.
  void SetPace(std::function<Task<>()> pace) { pace_ = std::move(pace); }
  bool is_held_back() const { return is_held_back_; }

  void Fail(absl::Status cause);

  const BrokerAddress& address() const { return address_; }

 protected:
  // It reads only by Receive().
  virtual Task<> Greet() = 0;

  // Acts on the packet that `bytes` start with, and gives its size, or 0 if it is not all there.
  virtual size_t Handle(std::string_view bytes) = 0;

  virtual void Ping() = 0;

  Task<> Receive();
  Task<> StartTls();

  // What is appended to this before the task next waits is sent.
  std::string& Outgoing();

 private:
  Task<> Dial();
  Task<> Guard(Task<> task);
  Task<> KeepReading();
  Task<> KeepWriting();
  Task<> KeepPinging();

  const BrokerAddress address_;
  std::unique_ptr<ClientSocket> socket_;
  std::string host_;
  std::stop_token stop_;
  std::stop_source closed_;
  absl::Status failure_;
  std::function<Task<>()> pace_;

  PaddedBuffer received_;
  uint64_t bytes_read_ = 0;
  std::string outgoing_;
  bool is_greeted_ = false;
  bool is_held_back_ = false;
  bool is_writing_ = false;
  AsyncEvent has_outgoing_;
  AsyncEvent changed_;
};

}  // namespace millrace
