// Where a connection leads, and when it tries again.

#include "core/base/failure.h"
#include "core/protocol/http_feed.h"
#include "core/protocol/pulse.h"
#include "core/protocol/reconnect_policy.h"
#include "core/protocol/route.h"
#include "core/protocol/target.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

template <>
struct Conversion<ReconnectPolicy::State>
    : NamedEnum<ReconnectPolicy::State, ReconnectPolicy::kStateNames> {};

template <>
struct Conversion<ReconnectPolicy::Ending>
    : NamedEnum<ReconnectPolicy::Ending, ReconnectPolicy::kEndingNames> {};

template <>
struct Conversion<HttpFeed::Content> : NamedEnum<HttpFeed::Content, HttpFeed::kContentNames> {};

template <>
struct Conversion<Pulse::Verdict> : NamedEnum<Pulse::Verdict, Pulse::kVerdictNames> {};

namespace {

class BoundHttpFeed {
 public:
  absl::StatusOr<Json> Request(const std::string& target, const std::string& last_event_id) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(target));
    return feed_.Request(parsed, last_event_id);
  }

  bool Accepts(int status) const { return feed_.Accepts(status); }

  absl::StatusOr<HttpFeed::Content> Answered(int status, const std::string& headers) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(headers));
    return feed_.Answered(status, parsed);
  }

  void ForgetValidator() { feed_.ForgetValidator(); }

  // Gives the count of repeated bytes.
  absl::StatusOr<uint32_t> Read(const Input& text) {
    MR_ASSIGN_OR_RETURN(reading_, feed_.Read(text.view()));
    return reading_.repeated;
  }

  bool is_other() const { return reading_.match == Download::Match::kOther; }
  Bytes lead() const { return {reading_.lead}; }

  absl::Status Ended() { return feed_.Ended(); }
  void NoteUnverifiedEnd() { feed_.NoteUnverifiedEnd(); }
  bool has_advanced() const { return feed_.has_advanced(); }
  bool AsksAgain() const { return feed_.AsksAgain(); }

  Json TakeWarning() {
    const absl::Status warning = feed_.TakeWarning();
    return warning.ok() ? Json() : FailureToJson(warning);
  }

 private:
  HttpFeed feed_{HttpFeed::Reader::kConnection};
  Download::Reading reading_;
};

absl::StatusOr<std::string> FindProxy(const std::string& host, const std::string& port,
                                      const std::string& environment) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(environment));
  return ProxyFor(host, port, parsed);
}

absl::StatusOr<Json> Redirect(const std::string& target, const std::string& from,
                              const std::string& to, int count) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(target));
  return Redirected(parsed, from, to, count);
}

double ReadRetryAfter(const std::string& header, double now_ms) {
  return RetryAfterMs(header, now_ms);
}

absl::StatusOr<Json> ParseTarget(const std::string& target, bool binary) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(target));
  return CheckTarget(parsed, binary);
}

double AttemptOf(const ReconnectPolicy& policy) { return static_cast<double>(policy.attempt()); }

}  // namespace

EMSCRIPTEN_BINDINGS(connection) {
  emscripten::function("checkTarget(target, binary)", &ParseTarget);
  emscripten::function("proxyFor(host, port, environment)", &FindProxy);
  emscripten::function("isRedirect(status)", &IsRedirect);
  emscripten::function("redirected(target, from, to, count)", &Redirect);
  emscripten::function("retryAfterMs(header, nowMs)", &ReadRetryAfter);

  Conversion<HttpFeed::Content>::Register();
  emscripten::class_<BoundHttpFeed>("HttpFeed")
      .constructor<>()
      .function("request(target, lastEventId)", &BoundHttpFeed::Request)
      .function("accepts(status)", &BoundHttpFeed::Accepts)
      .function("answered(status, headers)", &BoundHttpFeed::Answered)
      .function("forgetValidator", &BoundHttpFeed::ForgetValidator)
      .function("read(text)", &BoundHttpFeed::Read)
      .function("isOther", &BoundHttpFeed::is_other)
      .function("lead", &BoundHttpFeed::lead)
      .function("ended", &BoundHttpFeed::Ended)
      .function("noteUnverifiedEnd", &BoundHttpFeed::NoteUnverifiedEnd)
      .function("hasAdvanced", &BoundHttpFeed::has_advanced)
      .function("asksAgain", &BoundHttpFeed::AsksAgain)
      .function("takeWarning", &BoundHttpFeed::TakeWarning);

  Conversion<Pulse::Verdict>::Register();
  emscripten::class_<Pulse>("Pulse").constructor<>().function("beat(activity, isReading)",
                                                              &Pulse::Beat);

  Conversion<ReconnectPolicy::State>::Register();
  Conversion<ReconnectPolicy::Ending>::Register();
  emscripten::class_<ReconnectPolicy>("ReconnectPolicy")
      .constructor<bool>()
      .class_function("endingOfHttpStatus(status)", &ReconnectPolicy::EndingOfHttpStatus)
      .class_function("endingOfCloseCode(code)", &ReconnectPolicy::EndingOfCloseCode)
      .function("setRetryTime(ms)", &ReconnectPolicy::SetRetryTime)
      .function("holdOff(ms)", &ReconnectPolicy::HoldOff)
      .function("progressed", &ReconnectPolicy::Progressed)
      .function("beginAttempt", &ReconnectPolicy::BeginAttempt)
      .function("opened(nowMs)", &ReconnectPolicy::Opened)
      .function("ended(ending, reconnect, nowMs, random)", &ReconnectPolicy::Ended)
      .function("close", &ReconnectPolicy::Close)
      .function("state", &ReconnectPolicy::state)
      .function("attempt", &AttemptOf);
}

}  // namespace millrace::wasm
