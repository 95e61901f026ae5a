// Opens TCP connections.

#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <stop_token>
#include <vector>

#include "core/protocol/pulse.h"
#include "native/base/task.h"
#include "native/net/endpoint.h"

namespace millrace {

// Gives the first of `addresses` to answer. As in RFC 8305, each has a short start on the next, so
// that a dead one hides none. `stop` must be stopped on this loop.
Task<boost::asio::ip::tcp::socket> DialFirst(std::vector<boost::asio::ip::tcp::endpoint> addresses,
                                             std::stop_token stop);

// Likewise, of all the addresses that a name has.
Task<boost::asio::ip::tcp::socket> Dial(Endpoint endpoint, std::stop_token stop);

// Has the system probe a quiet peer at this interval, and fail the socket if that has vanished.
void KeepAlive(boost::asio::ip::tcp::socket& socket, double every_ms = kDefaultKeepAliveMs);

// The system sends no probes while it has bytes to send again. This gives those as long, and so is
// only for a peer that is sent too little ever to fall behind.
void LimitRetransmission(boost::asio::ip::tcp::socket& socket, double keep_alive_ms);

}  // namespace millrace
