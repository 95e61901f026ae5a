#include "native/cli/signals.h"

#include <pthread.h>

#include <cstdlib>
#include <utility>

namespace millrace {

std::shared_ptr<Signals> Signals::Shared() {
  static std::weak_ptr<Signals> latest;
  std::shared_ptr<Signals> signals = latest.lock();
  if (signals == nullptr) latest = signals = std::make_shared<Signals>();
  return signals;
}

Signals::Signals() {
  sigemptyset(&attended_);
  for (const int signal : {SIGINT, SIGTERM, SIGTSTP}) sigaddset(&attended_, signal);
  pthread_sigmask(SIG_BLOCK, &attended_, nullptr);
  thread_ = std::thread([this] { Attend(); });
}

Signals::~Signals() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

void Signals::OnInterrupt(const void* owner, std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  if (!callback) return void(on_interrupt_.erase(owner));
  if (interrupted_) callback();
  on_interrupt_[owner] = std::move(callback);
}

void Signals::OnPause(std::function<void(bool)> callback) {
  const std::scoped_lock lock(mutex_);
  on_pause_ = std::move(callback);
}

void Signals::Attend() {
  constexpr int kKilledBySignal = 128;
  for (int signal = 0; sigwait(&attended_, &signal) == 0;) {
    const std::scoped_lock lock(mutex_);
    if (ending_) return;
    if (signal != SIGTSTP && !std::exchange(interrupted_, true)) {
      for (const auto& [owner, callback] : on_interrupt_) callback();
      continue;
    }
    if (on_pause_) on_pause_(true);
    if (signal != SIGTSTP) std::_Exit(kKilledBySignal + signal);
    std::raise(SIGSTOP);
    if (on_pause_) on_pause_(false);
  }
}

}  // namespace millrace
