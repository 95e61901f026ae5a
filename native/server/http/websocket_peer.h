#pragma once

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "native/server/http/exchange.h"

namespace millrace {

std::shared_ptr<Peer> MakeWebSocketPeer(
    boost::asio::ip::tcp::socket socket,
    boost::beast::http::request<boost::beast::http::empty_body> request,
    const std::string& protocol, const ListenerContext& listener);

}  // namespace millrace
