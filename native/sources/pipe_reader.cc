#include "native/sources/pipe_reader.h"

#include <boost/asio/post.hpp>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/base/limits.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

// Passes bytes from the thread that blocks to a loop.
class Handoff {
 public:
  struct Taken {
    std::string bytes;
    std::optional<absl::Status> end;  // How it ended after them, if it has.
  };

  // `wake` says that there is something to take. It is never called after Abandon().
  explicit Handoff(std::function<void()> wake) : wake_(std::move(wake)) {}

  // Waits for room. Returns whether more is wanted.
  bool Give(std::string_view bytes) {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return !wake_ || waiting_.bytes.size() < kDecodeBytes; });
    if (!wake_) return false;
    if (waiting_.bytes.empty()) wake_();
    waiting_.bytes += bytes;
    return true;
  }

  void End(absl::Status outcome) {
    const std::scoped_lock lock(mutex_);
    waiting_.end = std::move(outcome);
    if (wake_) wake_();
  }

  Taken Take() {
    const std::scoped_lock lock(mutex_);
    room_.notify_one();
    return std::exchange(waiting_, {});
  }

  void Abandon() {
    const std::scoped_lock lock(mutex_);
    wake_ = nullptr;
    room_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable room_;
  std::function<void()> wake_;
  Taken waiting_;
};

absl::Status ReadPipe(const std::string& path, Handoff& handoff) {
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> source, ByteSource::Open(path));
  std::string room(kDecodeBytes, '\0');
  while (true) {
    MR_ASSIGN_OR_RETURN(const size_t count, source->Read(room));
    if (count == 0 || !handoff.Give({room.data(), count})) return absl::OkStatus();
  }
}

}  // namespace

Task<> PipeReader::Read(SourceSink& sink, std::stop_token stop) {
  const auto woken = std::make_shared<AsyncEvent>();
  const auto executor = co_await boost::asio::this_coro::executor;
  const auto handoff = std::make_shared<Handoff>(
      [executor, woken] { boost::asio::post(executor, [woken] { woken->Notify(); }); });
  const absl::Cleanup abandon = [&] { handoff->Abandon(); };
  const std::stop_callback wake(stop, [&] { woken->Notify(); });
  std::thread([path = path_, handoff] { handoff->End(ReadPipe(path, *handoff)); }).detach();

  while (!stop.stop_requested()) {
    const Handoff::Taken taken = handoff->Take();
    co_await AddInSteps(taken.bytes, sink);
    if (taken.end) {
      Must(*taken.end);
      co_return sink.End(/*whole=*/true);
    }
    co_await (taken.bytes.empty() ? woken->Wait() : Yield());
  }
}

}  // namespace millrace
