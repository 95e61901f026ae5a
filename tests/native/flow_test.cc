// What only the native driver has. tests/flow/flow-twins.test.mjs runs the shared rules through it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "native/flow/scope.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class NativeFlow : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(host_->Close().ok());
    host_->AwaitIdle();
    EXPECT_EQ(host_->Census()->Write(), R"({"subjects":0,"slots":0})");
    EXPECT_EQ(clock_->pending(), 0);
  }

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  std::unique_ptr<Host> host_ = *Host::Create({.clock = clock_});
};

TEST_F(NativeFlow, TypesFollowTheChain) {
  const auto words = host_->From<std::string>({"a b\r", "\ncc", "c\n\nd"}).Lines();
  const auto lengths = words.Map([](const std::string& line, const Context& context) {
    return line.size() + (10 * context.index());
  });
  EXPECT_THAT(*lengths.Chunk(3).Collect().Wait(),
              ElementsAre(ElementsAre(3, 13, 20), ElementsAre(31)));
  EXPECT_EQ(ErrorCode(lengths.Count().Wait().status()), "ASYNC_STREAM_CLAIMED");
  EXPECT_EQ(*host_->From<int>({1, 2, 3}).Reduce(std::plus(), 10).Wait(), 16);
  EXPECT_EQ(*host_->From<int>({1, 2, 3}).Find([](int n) { return n > 1; }).Wait(), 2);
  EXPECT_FALSE(*host_->From<int>({1, 2, 3}).All([](int n) { return n < 3; }).Wait());
}

TEST_F(NativeFlow, LinesKeepToTheHostsLimit) {
  const std::unique_ptr<Host> host =
      *Host::Create({.limits = Json::Object({{"chunkBytes", 8}, {"streamBytes", 8}})});
  EXPECT_EQ(*host->From<std::string>({"12345678\n"}).Lines().Count().Wait(), 1);
  EXPECT_EQ(ErrorCode(host->From<std::string>({"123456789\n"}).Lines().Count().Wait().status()),
            "ASYNC_STREAM_BYTE_LIMIT");
}

TEST_F(NativeFlow, WrongOptionsAreRefusedAsItIsBuilt) {
  const Flow<int> flow = host_->From<int>({1}).Debounce(0ms).Take(1);
  EXPECT_EQ(ErrorCode(flow.refusal()), "BAD_OPTION");
  EXPECT_EQ(flow.First().Wait().status(), flow.refusal());
  EXPECT_EQ(ErrorCode(host_->Child({.concurrency = 65}).status()), "BAD_OPTION");
  EXPECT_EQ(ErrorCode(host_->MakeHub<int>()->Read({.overflow = Overflow::kBlock}).refusal()),
            "BAD_OPTION");
}

TEST_F(NativeFlow, AnExceptionOrADroppedReplyFailsTheFlow) {
  const auto thrower = [](int) -> int { throw std::runtime_error("boom"); };
  EXPECT_EQ(host_->From<int>({1}).Map(thrower).Count().Wait().status().message(), "boom");
  const auto dropper = [](int, const Context&, const Reply<int>&) {};
  EXPECT_THAT(host_->From<int>({1}).MapAsync<int>(dropper).Count().Wait().status().message(),
              testing::HasSubstr("Reply"));
}

TEST_F(NativeFlow, EventsAreCheckedAndDeduplicated) {
  const auto check = [](const int& n) {
    return n > 0 ? absl::OkStatus() : BadInput("not positive");
  };
  const auto key = [](const int& n) { return absl::StrCat(n); };
  EXPECT_THAT(*host_->From<int>({1, 2, 1, 3, 1}).Events(check, key, 2).Collect().Wait(),
              ElementsAre(1, 2, 3, 1));
  EXPECT_EQ(ErrorCode(host_->From<int>({1, 0}).Events(check).Count().Wait().status()),
            "ASYNC_STREAM_SCHEMA");
}

TEST_F(NativeFlow, ABlockedNextWakesOnEachKindOfCancellation) {
  for (int way = 0; way < 3; ++way) {
    const OwnedScope scope = *host_->Child();
    std::latch pulled(1);
    int closes = 0;
    const auto close = [&] {
      ++closes;
      return absl::OkStatus();
    };
    const Subscription<int> silent =
        scope.Subscribe(scope.FromPull<int>([&](const Emit<int>&) { pulled.count_down(); }, close));
    std::jthread reader(
        [&](const std::stop_token& stop) { EXPECT_EQ(*silent.Next(stop), std::nullopt); });
    pulled.wait();
    if (way == 0) reader.request_stop();
    if (way == 1) silent.RequestClose();
    if (way == 2) scope.RequestClose();
    reader.join();
    EXPECT_TRUE(silent.Close().ok());
    EXPECT_EQ(closes, 1);
  }
}

TEST_F(NativeFlow, HandlesCloseWhatTheyOwnInReverse) {
  std::vector<int> undone;
  const auto undo = [&](int which) {
    return [&undone, which] {
      undone.push_back(which);
      return absl::OkStatus();
    };
  };
  const auto silent = [&](const Scope& scope, int which) {
    return scope.FromPull<int>([](const Emit<int>&) {}, undo(which));
  };
  {
    const OwnedScope scope = *host_->Child();
    ASSERT_TRUE(scope.Defer(undo(3)).ok());
    silent(scope, 2).Count().Then([](const absl::StatusOr<uint64_t>& count) {
      EXPECT_EQ(ErrorCode(count.status()), "ASYNC_CANCELLED");
    });
    const Subscription<int> subscription = scope.Subscribe(silent(scope, 1));
  }
  EXPECT_THAT(undone, ElementsAre(1, 2, 3));
}

TEST_F(NativeFlow, AProviderThatGoesSaysSoAfterItsItems) {
  std::optional<Queue<int>> queue = *host_->MakeQueue<int>();
  const Subscription<int> reader = host_->Subscribe(queue->Read());
  EXPECT_TRUE(queue->Offer(7));
  queue.reset();
  EXPECT_EQ(*reader.Next(), 7);
  EXPECT_EQ(ErrorCode(reader.Next().status()), "ASYNC_STREAM_PROVIDER_GONE");
}

TEST_F(NativeFlow, ManyThreadsPutIntoOneSmallQueue) {
  constexpr int kEach = 500;
  const Queue<int> queue = *host_->MakeQueue<int>({.capacity = 2, .overflow = Overflow::kBlock});
  const Subscription<int> reader = host_->Subscribe(queue.Read());
  std::vector<std::jthread> producers(4);
  for (int who = 0; who < 4; ++who) {
    producers[who] = std::jthread([&queue, who] {
      for (int n = 0; n < kEach; ++n) EXPECT_TRUE(queue.Put((who * kEach) + n).ok());
    });
  }
  std::vector<int> next(producers.size());
  for (int count = 0; count < 4 * kEach; ++count) {
    const int item = **reader.Next();
    EXPECT_EQ(item % kEach, next[item / kEach]++);
  }
}

TEST_F(NativeFlow, RepliesFromOtherThreadsKeepTheOrderAndTheLimit) {
  const OwnedScope scope = *host_->Child({.concurrency = 3});
  std::vector<int> items(200);
  std::iota(items.begin(), items.end(), 0);
  std::vector<std::jthread> threads;
  const auto elsewhere = [&](const int& n, const Context&, const Reply<int>& reply) {
    threads.emplace_back([&n, reply] { reply(n); });
  };
  const auto running = scope.From(items).MapAsync<int>(elsewhere, {.concurrent = true}).Collect();
  EXPECT_EQ(*running.Wait(), items);
  EXPECT_LE(running.status()["maxRunning"].count(), 3);
}

TEST_F(NativeFlow, ACallbackLendsItsPermitToItsOwnScope) {
  const OwnedScope scope = *host_->Child({.concurrency = 1});
  const auto nested = [](int n, const Context& context, const Reply<int>& reply) {
    context.scope()
        .From<int>({n, n})
        .Map([](int each) { return each; }, {.concurrent = true})
        .Reduce(std::plus(), 0)
        .Then(reply);
  };
  EXPECT_THAT(*scope.From<int>({1, 2}).MapAsync<int>(nested, {.concurrent = true}).Collect().Wait(),
              ElementsAre(2, 4));
}

TEST_F(NativeFlow, EveryRefusesItsBodyTheOuterScope) {
  const auto body = [this](int, const Context& context) {
    EXPECT_TRUE(context.scope().Defer(absl::OkStatus).ok());
    return host_->Defer(absl::OkStatus);
  };
  EXPECT_EQ(ErrorCode(host_->Every(host_->From<int>({1}), body).Wait().status()), "UNSUPPORTED");
}

TEST_F(NativeFlow, ARequirementFollowsItsProvider) {
  std::vector<int> seen;
  const auto body = [&](const Flow<int>& flow, const Scope&) {
    flow.ForEach([&](int n) { seen.push_back(n); }).Then([&](const absl::StatusOr<Done>& done) {
      seen.push_back(done.ok() ? 0 : -1);
    });
  };
  ASSERT_TRUE(host_->Require<int>("numbers", body).ok());
  for (const int n : {1, 2}) {
    const OwnedScope scope = *host_->Child();
    const Queue<int> queue = *scope.MakeQueue<int>();
    ASSERT_TRUE(scope.Provide("numbers", queue).ok());
    queue.Offer(n);
    host_->AwaitIdle();
    EXPECT_TRUE(scope.Close().ok());
  }
  host_->AwaitIdle();
  EXPECT_THAT(seen, ElementsAre(1, 0, 2, 0));
}

TEST_F(NativeFlow, WhatThenThrowsIsReportedByItsScope) {
  const OwnedScope scope = *host_->Child();
  const auto throwing = [](const absl::StatusOr<uint64_t>&) { throw std::runtime_error("then"); };
  const Queue<int> queue = *scope.MakeQueue<int>();
  scope.From<int>({1}).Count().Then(throwing);
  scope.From<int>({1}).Chunk(0).Count().Then(throwing);  // Refused, and so settled already.
  queue.Read().Count().Then(throwing);                   // Settled by the close.
  host_->AwaitIdle();
  EXPECT_EQ(*host_->From<int>({1, 2}).Count().Wait(), 2);
  const absl::Status closed = scope.Close();
  EXPECT_EQ(ErrorCode(closed), "EXCEPTION");
  EXPECT_EQ(closed.message(), "then");
  EXPECT_EQ(scope.cleanup_errors().size(), 3);
}

TEST_F(NativeFlow, ARequirementsBodiesDoNotOverlap) {
  std::vector<std::string> seen;
  const auto body = [&](const Flow<int>&, const Scope& scope) {
    seen.emplace_back("begun");
    const auto undo = [&] {
      seen.emplace_back("undone");
      return absl::OkStatus();
    };
    EXPECT_TRUE(scope.Defer(undo).ok());
  };
  ASSERT_TRUE(host_->Require<int>("numbers", body).ok());
  const OwnedScope first = *host_->Child();
  const OwnedScope second = *host_->Child();
  const Queue<int> queue = *host_->MakeQueue<int>();
  ASSERT_TRUE(first.Provide("numbers", queue).ok());
  host_->AwaitIdle();
  // Within a callback, so that no cleanup comes between the two.
  const auto hand_over = [&](int) {
    first.RequestClose();
    EXPECT_TRUE(second.Provide("numbers", queue).ok());
  };
  ASSERT_TRUE(host_->From<int>({1}).ForEach(hand_over).Wait().ok());
  host_->AwaitIdle();
  EXPECT_TRUE(second.Close().ok());
  EXPECT_THAT(seen, ElementsAre("begun", "undone", "begun", "undone"));
}

TEST(NativeFlowInRealTime, AnEndlessSourceLetsATimerRun) {
  const std::unique_ptr<Host> host = *Host::Create();
  const auto endless = host->FromPull<int>([](const Emit<int>& emit) { emit(1); });
  EXPECT_EQ(
      ErrorCode(endless.Filter([](int) { return false; }).Timeout(1ms).First().Wait().status()),
      "ASYNC_STREAM_TIMEOUT");
}

}  // namespace
}  // namespace millrace
