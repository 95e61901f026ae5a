#include "core/runtime/alerts.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

class AlertDelays : public testing::Test {
 protected:
  // Whether a change that is seen at `now` is let through.
  bool Passes(std::optional<Alerts::Change> change, double now, const char* group = "a") {
    std::vector<Alerts::Event> events;
    if (change) events.push_back({{"high", group}, *change});
    due_ = alerts_.Debounce(events, now, pending_);
    return !events.empty();
  }

  const Alerts alerts_ = *Alerts::OfView(
      *Json::Parse(R"({"high": {"when": "n > 1", "for": "10s", "clearAfter": "1m"}})"), {});
  Alerts::Pending pending_;
  double due_ = 0;
};

TEST_F(AlertDelays, RaisesOnceItHasHeldWithoutABreak) {
  using enum Alerts::Change;
  EXPECT_FALSE(Passes(kRaised, 0));
  EXPECT_FALSE(Passes(kRaised, 9999));
  EXPECT_EQ(due_, 10'000);
  EXPECT_FALSE(Passes(std::nullopt, 9999));
  EXPECT_EQ(due_, kInfinity);
  EXPECT_FALSE(Passes(kRaised, 10'000));
  EXPECT_TRUE(Passes(kRaised, 20'000));
}

TEST_F(AlertDelays, TimesEachGroupAndEachDirectionByItself) {
  using enum Alerts::Change;
  EXPECT_FALSE(Passes(kRaised, 0, "b"));
  EXPECT_FALSE(Passes(kRaised, 10'000));
  EXPECT_TRUE(Passes(kRaised, 20'000));
  EXPECT_FALSE(Passes(kLeft, 30'000));
  EXPECT_FALSE(Passes(kLeft, 89'999));
  EXPECT_TRUE(Passes(kLeft, 90'000));
  EXPECT_TRUE(Passes(kRemoved, 90'000));
}

}  // namespace
}  // namespace millrace
