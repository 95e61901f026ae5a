#include "core/protocol/route.h"

#include <gtest/gtest.h>

#include <tuple>

namespace millrace {
namespace {

TEST(Route, NoProxyNamesHostsAndDomains) {
  for (const auto& [list, host, is_direct] : {std::tuple{"", "a.test", false},
                                              {"*", "a.test", true},
                                              {"b.test, A.test", "a.test", true},
                                              {"a.test", "x.a.test", true},
                                              {".a.test", "x.a.test", true},
                                              {"a.test", "data.test", false},
                                              {"a.test:443", "a.test", true},
                                              {"a.test:8443", "a.test", false},
                                              {"::1", "::1", true},
                                              {"[::1]:443", "::1", true}}) {
    const Json environment = Json::Object({{"https_proxy", "p:1"}, {"NO_PROXY", list}});
    EXPECT_EQ(*ProxyFor(host, "443", environment), is_direct ? "" : "http://p:1") << list;
  }
}

TEST(Route, SecretsStayWithTheirOriginAndTlsIsNotLeft) {
  const Json target =
      *Json::Parse(R"({"headers":{"a":"b"},"protocols":["v2","millrace.token.x"]})");
  EXPECT_EQ(Redirected(target, "wss://a", "https://a", 1)->Write(), target.Write());
  EXPECT_EQ(Redirected(target, "ws://a", "wss://a", 10)->Write(),
            R"({"headers":{},"protocols":["v2"]})");
  EXPECT_FALSE(Redirected(target, "https://a", "http://a", 1).ok());
  EXPECT_FALSE(Redirected(target, "http://a", "ftp://a", 1).ok());
  EXPECT_FALSE(Redirected(target, "http://a", "http://a", 11).ok());
}

}  // namespace
}  // namespace millrace
