#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace millrace {

// A target's `keepAlive`, unless it has its own.
inline constexpr double kDefaultKeepAliveMs = 15'000;

// The probes that a peer may leave unanswered.
inline constexpr int kKeepAliveProbes = 3;

// Tells a WebSocket's quiet peer from one that has vanished. Its host calls Beat() at each
// `keepAlive`, and does what that says.
class Pulse {
 public:
  enum class Verdict : uint8_t { kAlive, kPing, kGone };
  static constexpr std::array<std::string_view, 3> kVerdictNames = {"alive", "ping", "gone"};

  // `activity` grows whenever anything arrives, be it only a part of a long message. No answer can
  // be heard unless the host `is_reading`.
  Verdict Beat(double activity, bool is_reading) {
    if (std::exchange(activity_, activity) != activity || !is_reading) {
      pings_ = 0;
      return Verdict::kAlive;
    }
    return ++pings_ > kKeepAliveProbes ? Verdict::kGone : Verdict::kPing;
  }

 private:
  double activity_ = 0;
  int pings_ = 0;
};

}  // namespace millrace
