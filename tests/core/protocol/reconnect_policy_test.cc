#include "core/protocol/reconnect_policy.h"

#include <gtest/gtest.h>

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
