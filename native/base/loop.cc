#include "native/base/loop.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <future>
#include <memory>

namespace millrace {

Loop::Loop() : guard_(context_.get_executor()), thread_([this] { context_.run(); }) {}

void Loop::Post(std::function<void()> work) { boost::asio::post(context_, std::move(work)); }

void Loop::Spawn(Task<> task) {
  boost::asio::co_spawn(context_, std::move(task), [](const std::exception_ptr& thrown) {
    if (thrown != nullptr) std::rethrow_exception(thrown);
  });
}

Task<> Loop::Run(Task<> task) {
  co_await Await([&](Resume resume) {
    boost::asio::co_spawn(context_, std::move(task),
                          [resume = std::move(resume)](const std::exception_ptr& thrown) {
                            resume(StatusOf(thrown));
                          });
  });
}

absl::Status Loop::Block(Task<> task) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> ended = outcome->get_future();
  boost::asio::co_spawn(context_, std::move(task), [outcome](const std::exception_ptr& thrown) {
    outcome->set_value(StatusOf(thrown));
  });
  return ended.get();
}

void Loop::Stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace millrace
