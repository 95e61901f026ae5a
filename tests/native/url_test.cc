#include "native/net/url.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

TEST(Url, SplitsAnAddress) {
  const Url url = *Url::Parse("HTTPS://me:p%40s@s%@Example.com/a/b c?key=secret#part#2");
  EXPECT_EQ(url.endpoint.ToString(), "https://example.com:443");
  EXPECT_EQ(url.credentials, "me:p@s@s%");
  EXPECT_EQ(url.target, "/a/b%20c?key=secret");
  EXPECT_EQ(url.Shown(), "https://example.com/a/b%20c");
  EXPECT_EQ(Url::Parse("ws://[::1]:8?a")->authority, "[::1]:8");
  EXPECT_EQ(Url::Parse("ws://[::1]:8?a")->target, "/?a");
  EXPECT_EQ(Url::Parse("ws://u@[::1]")->endpoint.ToString(), "ws://[::1]:80");
  EXPECT_EQ(Url::Parse("http://10.0.0.1.my_host/")->endpoint.host, "10.0.0.1.my_host");
  for (const char* bad : {"http://a\r\nb/", "http://a:99999/", "http://a:/", "http:///a", "a/b"})
    EXPECT_FALSE(Url::Parse(bad).ok()) << bad;
}

TEST(Url, SendsWhatWasTyped) {
  const std::string target = R"(/a|b/[1]/../{x}?q="^"&r=n>1&s=5%&t=%7c+\`)";
  EXPECT_EQ(Url::Parse("http://h" + target)->target, target);
  EXPECT_EQ(Url::Parse("http://h/é?a=\r\n")->target, "/%C3%A9?a=%0D%0A");
}

// The first are examples from section 5.4 of RFC 3986.
TEST(Url, FollowsRedirects) {
  const Url base = *Url::Parse("http://me:pw@a/b/c/d;p?q");
  for (const auto& [location, expected] : {std::pair{"g", "a/b/c/g"},
                                           {"./g", "a/b/c/g"},
                                           {"/g", "a/g"},
                                           {"//g", "g/"},
                                           {"?y", "a/b/c/d;p?y"},
                                           {"#s", "a/b/c/d;p?q"},
                                           {"..", "a/b/"},
                                           {"../../g", "a/g"},
                                           {"g;x=1/../y", "a/b/c/y"},
                                           {"g?y/../x", "a/b/c/g?y/../x"},
                                           {"g?u=http://x", "a/b/c/g?u=http://x"},
                                           {"g//[h] %2F|", "a/b/c/g//[h]%20%2F|"},
                                           {"//[::1]:8/d", "[::1]:8/d"}}) {
    const Url next = *base.Follow(location);
    EXPECT_EQ(next.authority + next.target, expected) << location;
    EXPECT_EQ(next.credentials, next.authority == "a" ? "me:pw" : "") << location;
  }
  EXPECT_FALSE(base.Follow("mailto:x").ok());
}

TEST(Url, EndpointsHaveAHostAndAPort) {
  for (const char* same : {"tcp://[::1]:9", "tcp://::1:9", "tcp://[::1]:09/"})
    EXPECT_EQ(Endpoint::Parse(same)->ToString(), "tcp://[::1]:9") << same;
  EXPECT_EQ(Endpoint::Parse("tcp://[fe80::1%eth0]:9")->host, "fe80::1%eth0");
  for (const char* bad : {"a:9", "tcp://a", "tcp://:9", "tcp://a:65536", "tcp://a:9/b"})
    EXPECT_FALSE(Endpoint::Parse(bad).ok()) << bad;
}

TEST(Url, DecodesARequestTarget) {
  using testing::ElementsAre;
  using testing::Pair;
  const RequestTarget target = RequestTarget::Parse("/a%2Fb/c+[é]/?having=n>1+or+m%3D5%&&on&b=x=#");
  EXPECT_THAT(target.segments, ElementsAre("a/b", "c+[é]", ""));
  EXPECT_THAT(target.parameters,
              ElementsAre(Pair("having", "n>1 or m=5%"), Pair("on", ""), Pair("b", "x=#")));
  EXPECT_THAT(RequestTarget::Parse("/").segments, ElementsAre(""));
  EXPECT_THAT(RequestTarget::Parse("//a").segments, ElementsAre("", "a"));
}

TEST(Url, AnyTextIsParsedOrRefused) {
  constexpr std::string_view kCharacters = "//..::%%?#@[]&=+25aF \r\xFF";
  const Url base = *Url::Parse("http://a/b/c?d");
  Random random(1);
  for (int trial = 0; trial < 10'000; ++trial) {
    const std::string text = random.Of(kCharacters, random.Below(12));
    ASSERT_FALSE(RequestTarget::Parse(text).segments.empty()) << text;
    for (const absl::StatusOr<Url>& url : {Url::Parse("http://" + text), base.Follow(text)}) {
      if (!url.ok()) continue;
      ASSERT_TRUE(url->target.starts_with('/')) << text;
      ASSERT_TRUE(std::ranges::all_of(url->authority + url->target, absl::ascii_isgraph)) << text;
    }
  }
}

}  // namespace
}  // namespace millrace
