#pragma once

#include <atomic>
#include <cstdint>

namespace millrace {

// Lets threads do numbered steps strictly in order. What one turn writes, the
// next one sees.
class Turnstile {
 public:
  // Returns false if Stop() came first. Otherwise Finish() must follow.
  bool Await(uint64_t turn) const {
    // A turn is usually nearer than a sleep and a wake-up would take.
    for (int spins = 0; spins < kSpins && current_.load(std::memory_order_acquire) < turn;
         ++spins) {
    }
    for (uint64_t now = current_.load(); now != turn; now = current_.load()) {
      if (now >= kStopped) return false;
      current_.wait(now);
    }
    return true;
  }

  void Finish() {
    ++current_;
    current_.notify_all();
  }

  void Stop() {
    current_ |= kStopped;
    current_.notify_all();
  }

 private:
  static constexpr uint64_t kStopped = uint64_t{1} << 63;
  static constexpr int kSpins = 50'000;

  std::atomic<uint64_t> current_ = 0;
};

}  // namespace millrace
