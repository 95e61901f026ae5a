#include "native/net/dialer.h"

#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>

namespace millrace {
namespace {

TEST(Dialer, AnAddressThatNeverAnswersHidesNoOther) {
  using boost::asio::ip::tcp;
  boost::asio::io_context context;
  const tcp::endpoint any_port(boost::asio::ip::address_v4::loopback(), 0);
  const tcp::acceptor alive(context, any_port);
  // Linux ignores a connection for which a listener's queue has no room.
  tcp::acceptor dead(context, any_port);
  dead.listen(0);
  tcp::socket queued(context);
  queued.connect(dead.local_endpoint());

  tcp::endpoint reached;
  const auto dial = [&]() -> Task<> {
    std::vector addresses = {dead.local_endpoint(), alive.local_endpoint()};
    reached = (co_await DialFirst(std::move(addresses), {})).remote_endpoint();
  };
  TaskGroup dialing(context.get_executor());
  dialing.Start(dial());
  context.run();
  EXPECT_EQ(reached, alive.local_endpoint());
}

}  // namespace
}  // namespace millrace
