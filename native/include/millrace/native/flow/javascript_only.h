// The sources that only JavaScript has. Each is here to fail as UNSUPPORTED, and to say what
// to use instead.

#pragma once

#include <string>
#include <string_view>

#include "native/flow/scope.h"

namespace millrace {
namespace flow {

inline Flow<std::string> Refusing(const Scope& scope, std::string_view name,
                                  std::string_view instead) {
  const absl::Status refusal = Unsupported(name, " is only in JavaScript; natively, use ", instead);
  return scope.FromPull<std::string>(
      [refusal](const Emit<std::string>& emit) { emit.Fail(refusal); });
}

}  // namespace flow

inline Flow<std::string> UiStream(const Scope& scope) {
  return flow::Refusing(scope, "uiStream", "FromCallback()");
}
inline Flow<std::string> ReactiveStream(const Scope& scope) {
  return flow::Refusing(scope, "reactiveStream", "FromCallback()");
}
inline Flow<std::string> HttpStream(const Scope& scope) {
  return flow::Refusing(scope, "httpStream", "FromPull() around your own client");
}
inline Flow<std::string> FileStream(const Scope& scope) {
  return flow::Refusing(scope, "fileStream", "FromPull() around a file");
}
inline Flow<std::string> WebSocketStream(const Scope& scope) {
  return flow::Refusing(scope, "webSocketStream", "FromCallback() around your own client");
}

}  // namespace millrace
