#include "core/protocol/revisions.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/protocol/replay_buffer.h"

namespace millrace {
namespace {

// Frames are lost, repeated and sent ahead of their snapshot, and rows come in any order.
TEST(Fold, ShowsOnlyListsThatTheServerHad) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Revisions server("g");
    Fold fold;
    std::vector<std::string> history = {"[]"};
    bool asked = true;
    for (int step = 0; step < 60; ++step) {
      std::vector<std::string> rows;
      for (int key = 0; key < 8; ++key) {
        if (random() % 4 != 0) rows.push_back(absl::StrCat("[", key, ",", random() % 2, "]"));
      }
      if (random() % 5 == 0) std::ranges::shuffle(rows, random);
      const Json snapshot = *Json::Parse(server.Snapshot());
      history.push_back(absl::StrCat("[", absl::StrJoin(rows, ","), "]"));
      const std::optional<std::string> frame = server.Revise(rows);

      const auto check = [&](Fold::Outcome outcome, std::span<const std::string> allowed) {
        asked |= outcome == Fold::Outcome::kGap;
        if (outcome != Fold::Outcome::kChanged) return;
        EXPECT_GT(std::ranges::count(allowed, fold.Rows()), 0) << "seed " << seed;
      };
      for (uint32_t copies = random() % 8 == 0 ? 0 : 1 + (random() % 2); frame && copies > 0;
           --copies)
        check(fold.TakeFrame(*Json::Parse(*frame)), std::span(history).last(1));
      if (random() % 2 == 0 && std::exchange(asked, false))
        check(fold.TakeSnapshot(snapshot), std::span(history).last(2));
    }
    if (asked) fold.TakeSnapshot(*Json::Parse(server.Snapshot()));
    if (fold.TakeFrame(*Json::Parse(*server.Revise({"0"}))) == Fold::Outcome::kGap)
      fold.TakeSnapshot(*Json::Parse(server.Snapshot()));
    EXPECT_EQ(fold.Rows(), "[0]") << "seed " << seed;
  }
}

TEST(Fold, AFrameThatDoesNotFitIsAGap) {
  for (const char* edit : {R"("left":[5])", R"("rows":[[9,"x"]])", R"("rows":[7])"}) {
    Fold fold;
    fold.TakeSnapshot(*Json::Parse(R"({"generation":"g","revision":1,"rows":["a"]})"));
    const Json frame = *Json::Parse(absl::StrCat(R"({"generation":"g","revision":2,)", edit, "}"));
    EXPECT_EQ(fold.TakeFrame(frame), Fold::Outcome::kGap);
    EXPECT_EQ(fold.Rows(), R"(["a"])");
  }
}

TEST(ReplayBuffer, KeepsTheLastAndGoesOnNumberingAfterARestore) {
  ReplayBuffer buffer((Json()));
  for (size_t i = 0; i < kKeptProgressEvents + 5; ++i) buffer.Add(Json::Object());
  ReplayBuffer restored(buffer.ToJson());
  EXPECT_EQ(restored.Add(Json::Object())["seq"].count(), 206);
  EXPECT_EQ(restored.After(0).items().front()["seq"].count(), 7);
  EXPECT_EQ(restored.After(204).Write(), R"([{"seq":205},{"seq":206}])");
}

}  // namespace
}  // namespace millrace
