#include "native/cli/output/progress_bar.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "native/cli/output/figures.h"
#include "native/cli/output/table_layout.h"
#include "native/cli/output/terminal.h"

namespace millrace {
namespace {

constexpr std::chrono::milliseconds kFirstShownAfter(500);
constexpr std::chrono::milliseconds kRedrawnEvery(200);

std::string ProgressLine(double bytes, std::optional<uint64_t> total, double seconds) {
  std::string line =
      absl::StrCat(Roughly(bytes, " "), "B read, ", Roughly(bytes / seconds, " "), "B/s");
  if (total.value_or(0) == 0) return line;
  constexpr size_t kBarWidth = 30;
  const double share = std::min(1.0, bytes / static_cast<double>(*total));
  std::string bar(static_cast<size_t>(share * kBarWidth), '#');
  bar.resize(kBarWidth, '.');
  return absl::StrFormat("[%s] %3d%%  %s", bar, static_cast<int>(100 * share), line);
}

void ShowProgress(const std::stop_token& stop, const Input& input, std::optional<uint64_t> total) {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  const auto is_over = [&] { return stop.stop_requested(); };
  if (stopped.wait_for(lock, stop, kFirstShownAfter, is_over)) return;
  do {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const std::string line =
        ProgressLine(static_cast<double>(input.bytes_read()), total, taken.count());
    std::fputs(
        absl::StrCat("\r", Cropped(line, SizeOfTerminal(STDERR_FILENO).columns - 1), "\x1B[K")
            .c_str(),
        stderr);
  } while (!stopped.wait_for(lock, stop, kRedrawnEvery, is_over));
  std::fputs("\r\x1B[K", stderr);
}

}  // namespace

ProgressBar::ProgressBar(const Input& input, std::optional<uint64_t> total_bytes) {
  if (CanRedraw(STDERR_FILENO)) thread_ = std::jthread(ShowProgress, std::cref(input), total_bytes);
}

}  // namespace millrace
