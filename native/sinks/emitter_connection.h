#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// The sending end of one accepted connection. What the peer sends is read and ignored.
// It is used, and calls back, only on its socket's executor.
class EmitterConnection {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using Callback = std::function<void()>;

  // The first drops a peer that speaks HTTP. The second refuses a page of a foreign origin.
  static std::shared_ptr<EmitterConnection> OverTcp(Socket socket);
  static std::shared_ptr<EmitterConnection> OverWebSocket(Socket socket, bool binary,
                                                          std::vector<std::string> origins);

  virtual ~EmitterConnection() = default;

  // Calls `opened` unless a handshake fails, and then `closed`, once, however it ends.
  virtual void Start(Callback opened, Callback closed) = 0;

  // One at a time. `message` must last until `sent` is destroyed, which is not called on failure.
  virtual void Send(std::string_view message, Callback sent) = 0;

  // Says that nothing more will be sent. The peer is then expected to close.
  virtual void Finish(bool clean) = 0;

  virtual void Abort() = 0;
};

}  // namespace millrace
