#include "core/protocol/reconnect_policy.h"

#include <gtest/gtest.h>

#include "core/protocol/http_feed.h"
#include "core/protocol/pulse.h"

namespace millrace {
namespace {

using enum ReconnectPolicy::Ending;
using enum ReconnectPolicy::State;

TEST(ReconnectPolicy, RetriesAFirstAttemptOnlyIfAsked) {
  for (const bool asked : {false, true}) {
    ReconnectPolicy policy(asked);
    policy.BeginAttempt();
    EXPECT_EQ(policy.Ended(kLost, true, 0, 0).has_value(), asked);
    EXPECT_EQ(policy.state(), asked ? kOffline : kError);
  }
}

TEST(ReconnectPolicy, WaitsAsItsPeerAsks) {
  ReconnectPolicy policy(true);
  const auto wait_after = [&](bool opens) {
    policy.BeginAttempt();
    if (opens) policy.Opened(0);
    return policy.Ended(kLost, true, 0, /*random=*/0);
  };
  policy.HoldOff(RetryAfterMs("120", 0));
  EXPECT_EQ(wait_after(false), 120'000);
  policy.HoldOff(RetryAfterMs("Thu, 01 Jan 1970 00:01:00 GMT", 15'000));
  EXPECT_EQ(wait_after(false), 45'000);
  EXPECT_EQ(wait_after(false), 2000);
  policy.SetRetryTime(50);
  EXPECT_EQ(wait_after(true), 50);
  EXPECT_EQ(wait_after(true), 50);
  EXPECT_EQ(wait_after(false), 100);
  policy.SetRetryTime(1e15);
  EXPECT_EQ(wait_after(true), 3'600'000);
}

TEST(Pulse, APeerIsGoneAfterThreePingsButNotWhileReadingIsPaused) {
  using enum Pulse::Verdict;
  Pulse pulse;
  EXPECT_EQ(pulse.Beat(1, true), kAlive);
  for (int beat = 0; beat < 9; ++beat) EXPECT_EQ(pulse.Beat(1, false), kAlive);
  for (int beat = 0; beat < 3; ++beat) EXPECT_EQ(pulse.Beat(1, true), kPing);
  EXPECT_EQ(pulse.Beat(1, true), kGone);
}

TEST(ReconnectPolicy, IgnoresEventsAfterItHasClosed) {
  ReconnectPolicy policy(true);
  policy.BeginAttempt();
  policy.Close();
  policy.Opened(0);
  policy.BeginAttempt();
  EXPECT_EQ(policy.Ended(kLost, true, 0, 0), std::nullopt);
  EXPECT_EQ(policy.state(), kClosed);
  EXPECT_EQ(policy.attempt(), 1);
}

}  // namespace
}  // namespace millrace
