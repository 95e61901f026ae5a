#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace millrace {

// While it lives, Ctrl-C and SIGTERM ask for an orderly end, and a second one ends the process.
// It must be made before any other thread, so that they all leave those signals to it.
class Signals {
 public:
  // For several inputs, of which one signal ends all. Only the main thread may call it.
  static std::shared_ptr<Signals> Shared();

  Signals();
  ~Signals();

  // `callback` runs on a thread of its own, or at once if the signal has come. Null removes it.
  void OnInterrupt(const void* owner, std::function<void()> callback);

  // `callback` is given true before the process is suspended or killed, and false once it goes on.
  void OnPause(std::function<void(bool)> callback);

 private:
  void Attend();

  sigset_t attended_{};
  std::mutex mutex_;
  std::map<const void*, std::function<void()>> on_interrupt_;
  std::function<void(bool)> on_pause_;
  bool interrupted_ = false;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace millrace
