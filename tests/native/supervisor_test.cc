#include "native/net/supervisor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>

namespace millrace {
namespace {

// Each attempt opens unless the script has a failure for it, and then waits to be stopped.
class NativeSupervisor : public testing::Test {
 protected:
  NativeSupervisor() { running_.Start(supervisor_.Run()); }

  void TearDown() override {
    supervisor_.Close();
    Advance(0);
    EXPECT_EQ(running_.size(), 0);
    EXPECT_EQ(clock_->pending(), 0);
  }

  void Advance(double ms) {
    clock_->Advance(ms, [this] {
      context_.restart();
      context_.poll();
    });
  }

  Task<> Attempt(ConnectionSupervisor::Attempt& attempt) {
    attempts_.push_back(clock_->Now());
    if (attempts_.size() <= script_.size()) Must(script_[attempts_.size() - 1]);
    attempt.Opened(/*stale_after_ms=*/6000);
    attempt.Listening();
    AsyncEvent stopped;
    const std::stop_callback wake(attempt.stop_token(), [&] { stopped.Notify(); });
    co_await stopped.Wait();
  }

  boost::asio::io_context context_;
  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  std::vector<absl::Status> script_;
  std::vector<double> attempts_;
  ConnectionSupervisor::Status status_;
  ConnectionSupervisor supervisor_{{.run = [this](auto& attempt) { return Attempt(attempt); },
                                    .changed = [this](const auto& status) { status_ = status; },
                                    .retry_first_attempt = true,
                                    .clock = clock_,
                                    .random = [] { return 0.0; }}};
  TaskGroup running_{context_.get_executor()};
};

TEST_F(NativeSupervisor, WaitsDoubleAndStartOverAfterAHealthyConnection) {
  script_.assign(6, HttpFailure(503));
  Advance(30'000);
  EXPECT_THAT(attempts_, testing::ElementsAre(0, 500, 1500, 3500, 7500, 15'500, 23'500, 30'000));
  EXPECT_EQ(status_.name(), "online");
}

TEST_F(NativeSupervisor, ARefusalIsFinal) {
  script_ = {HttpFailure(429), HttpFailure(401)};
  Advance(60'000);
  EXPECT_EQ(attempts_.size(), 2);
  EXPECT_EQ(status_.name(), "error");
  EXPECT_EQ(ErrorCode(status_.error), "CONNECT_FAILED");
}

TEST_F(NativeSupervisor, ClosingDuringAWaitMakesNoFurtherAttempt) {
  script_ = {ConnectFailed("lost")};
  Advance(100);
  EXPECT_EQ(status_.name(), "offline");
  supervisor_.Close();
  Advance(60'000);
  EXPECT_EQ(attempts_.size(), 1);
  EXPECT_EQ(status_.name(), "closed");
}

}  // namespace
}  // namespace millrace
