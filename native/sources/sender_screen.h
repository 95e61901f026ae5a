#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <optional>
#include <stop_token>
#include <string>

#include "native/base/task.h"

namespace millrace {

// What a source that listens asks of a sender before it takes any of its bytes for input.
struct SenderScreen {
  // Throws for HTTP, which any web page can send, and for a sender without a token that is
  // required. It takes the token's line from `socket`, and nothing else. Gives false if there is no
  // input, or `stop` was stopped.
  Task<bool> Pass(boost::asio::ip::tcp::socket& socket, std::stop_token stop) const;

  std::optional<std::string> token;
  bool requires_token = false;
};

}  // namespace millrace
