// The server's protocol, from both sides. An input is messages with a zero byte between them, put
// to a real session or to a client with requests open. The server lives on from one input to the
// next.

#include <fstream>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/protocol/client_protocol.h"
#include "native/server/http/session.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

constexpr std::string_view kServerConfig = R"x({
  "memoryBytes": 200000000,
  "topics": {"log": {"keepEvents": 100}},
  "streams": {"s": {
    "format": "ndjson", "columns": {"t": "date", "n": "number", "c": "category"}, "keepRows": 100,
    "windows": {"w": {"by": "c", "agg": {"n": "count()"}}}}}})x";

std::vector<std::string_view> MessagesIn(std::string_view input) {
  return absl::StrSplit(input, '\0');
}
std::string_view HeadOf(std::string_view message) { return message.substr(0, message.find('\n')); }

// Says each message, and gives the server a moment to answer it before the next.
class ScriptedPeer final : public Peer {
 public:
  explicit ScriptedPeer(std::string_view input) : script_(MessagesIn(input)) {
    if (script_.size() > kMostMessages) script_.resize(kMostMessages);
  }

  Task<> Accept() override { co_return; }

  Task<std::optional<std::string_view>> Read() override {
    co_await heard_.Wait(/*ms=*/2);
    co_return said_ < script_.size() ? std::optional(script_[said_++]) : std::nullopt;
  }

  bool Send(std::string head, Push rest, bool binary) override {
    head += *rest;
    const absl::StatusOr<Json> message = Json::Parse(binary ? HeadOf(head) : head);
    Expect(message.ok() && message->is_object());
    heard_.Notify();
    return true;
  }

  void Close(Closure /*code*/, std::string_view /*reason*/) override {}
  void DropAsTooSlow() override {}

 private:
  // Without a bound, the fuzzer spends its time waiting on runs of empty messages.
  static constexpr size_t kMostMessages = 8;

  std::vector<std::string_view> script_;
  size_t said_ = 0;
  AsyncEvent heard_;
};

// Its journal goes in the current folder.
class RunningServer {
 public:
  RunningServer() : context_(WriteConfig()), services_(context_) {
    Expect(context_.front().Block(services_.Start()).ok());
  }

  void Hear(std::string_view input) { Expect(context_.front().Block(Attend(input)).ok()); }

 private:
  static Config WriteConfig() {
    std::ofstream("millrace.json") << kServerConfig;
    return Config::Load("millrace.json").value();
  }

  Task<> Attend(std::string_view input) {
    Session session(services_, std::make_shared<ScriptedPeer>(input), Access::kWrite);
    co_await session.Run({});
  }

  ServerContext context_;
  Services services_;
};

void HearAsClient(std::string_view input) {
  ClientProtocol protocol;
  for (const char* op : {"watch", "events", "progress", "stats"})
    Expect(protocol.Ask(Json::Object({{"op", op}})).ok());
  for (const std::string_view message : MessagesIn(input)) {
    const absl::StatusOr<ClientProtocol::Event> news = protocol.Receive(HeadOf(message));
    if (!news.ok()) {
      protocol.Disconnected();
    } else if (news->kind == ClientProtocol::Event::Kind::kRows) {
      Expect(Json::Parse(protocol.Rows(news->id).value()).ok());
    }
    for (const std::string& sent : protocol.TakeOutgoing()) Expect(Json::Parse(HeadOf(sent)).ok());
  }
}

void RunProtocol(std::string_view input) {
  if (TakeChoice(input, 2) == 1) return HearAsClient(input);
  static absl::NoDestructor<RunningServer> server;
  server->Hear(input);
}

std::string Script(char side, std::initializer_list<std::string_view> messages) {
  return side + absl::StrJoin(messages, std::string_view("\0", 1));
}

Seeds ProtocolSeeds() {
  return {
      Script(
          0,
          {R"({"id":1,"op":"watch","stream":"s","window":"w","options":{"sort":"-n","limit":2}})",
           R"({"id":2,"op":"push","stream":"s","key":"k","turn":0,"end":true})"
           "\n"
           R"({"t":5,"n":1,"c":"a"})",
           R"({"op":"pull","of":1})", R"({"op":"cancel","of":1})"}),
      Script(
          0,
          {R"({"id":1,"op":"snapshot","stream":"s","derive":{"columns":{"d":"n*2"},"newest":3}})",
           R"x({"id":2,"op":"query","stream":"s","snapshot":1,"packed":true,"query":{"by":"c","agg":{"p":"p99(d)"}}})x",
           R"({"id":3,"op":"query","stream":"s","query":{"filters":[{"where":"n>$a","params":{"a":0}}]}})"}),
      Script(
          0,
          {R"x({"id":1,"op":"command","key":"a","name":"createWindow","args":{"stream":"s","name":"v","every":"1s","last":"3s","timeColumn":"t","agg":{"n":"sum(n)"}}})x",
           R"({"id":2,"op":"read","stream":"s","window":"v","options":{"series":true,"fill":true}})",
           R"({"id":3,"op":"command","key":"b","name":"dropWindow","args":{"stream":"s","name":"v"}})"}),
      Script(
          0,
          {R"({"id":1,"op":"events","topic":"log","from":1,"cursor":"c","reader":"r"})",
           R"({"id":2,"op":"command","key":"c","name":"append","args":{"topic":"log","events":[{"a":1}]}})",
           R"({"op":"pull","of":1})",
           R"({"id":3,"op":"ack","topic":"log","cursor":"c","reader":"r","seq":1})"}),
      Script(
          0,
          {R"({"id":1,"op":"progress","key":"d","after":0})",
           R"({"id":2,"op":"sourceProgress","key":"d"})",
           R"({"id":3,"op":"command","key":"d","name":"load","args":{"stream":"s","paths":["a"]}})",
           R"({"id":4,"op":"abort","key":"d"})", R"({"id":5,"op":"replay","key":"d"})"}),
      Script(0, {R"({"id":1,"op":"status"})", R"({"id":2,"op":"alerts"})",
                 R"({"id":3,"op":"stats","stream":"s"})"}),
      Script(
          1,
          {R"({"protocol":1,"beatMs":5000,"streams":{}})",
           R"({"id":1,"columns":[],"snapshot":{"generation":"g","revision":4,"rows":[{"k":1},{"k":2}]}})",
           R"({"id":1,"frame":{"generation":"g","revision":5,"left":[1],"rows":[[1,{"k":3}]]}})",
           R"({"id":2,"item":{"next":3,"events":[]}})", R"({"id":3,"item":{"seq":1}})",
           R"({"beat":true})", R"({"id":4,"error":{"code":"BAD_OPTION","message":"no"}})",
           R"({"id":3,"result":null})"}),
  };
}

}  // namespace

Target ProtocolTarget() { return {ProtocolSeeds, RunProtocol}; }

}  // namespace millrace::fuzz
