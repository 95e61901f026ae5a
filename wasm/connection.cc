// Where a connection leads, and when it tries again.

#include "core/protocol/reconnect_policy.h"
#include "core/protocol/target.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

template <>
struct Conversion<ReconnectPolicy::State>
    : NamedEnum<ReconnectPolicy::State, ReconnectPolicy::kStateNames> {};

template <>
struct Conversion<ReconnectPolicy::Ending>
    : NamedEnum<ReconnectPolicy::Ending, ReconnectPolicy::kEndingNames> {};

namespace {

absl::StatusOr<Json> ParseTarget(const std::string& target, bool binary) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(target));
  return CheckTarget(parsed, binary);
}

double AttemptOf(const ReconnectPolicy& policy) { return static_cast<double>(policy.attempt()); }

}  // namespace

EMSCRIPTEN_BINDINGS(connection) {
  emscripten::function("checkTarget(target, binary)", &ParseTarget);

  Conversion<ReconnectPolicy::State>::Register();
  Conversion<ReconnectPolicy::Ending>::Register();
  emscripten::class_<ReconnectPolicy>("ReconnectPolicy")
      .constructor<bool>()
      .class_function("endingOfHttpStatus(status)", &ReconnectPolicy::EndingOfHttpStatus)
      .function("beginAttempt", &ReconnectPolicy::BeginAttempt)
      .function("opened(nowMs)", &ReconnectPolicy::Opened)
      .function("ended(ending, reconnect, nowMs, random)", &ReconnectPolicy::Ended)
      .function("close", &ReconnectPolicy::Close)
      .function("state", &ReconnectPolicy::state)
      .function("attempt", &AttemptOf);
}

}  // namespace millrace::wasm
