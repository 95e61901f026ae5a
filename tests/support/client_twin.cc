// The native client, for tests/server/native-client.test.mjs to drive. Each line of input is a
// call, {do, ...}, and each line of output an {item}, {result} or {error} under that call's `tag`.

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/base/failure.h"
#include "native/client/server_client.h"

namespace millrace::client_twin {
namespace {

void Say(const Json& call, std::string_view kind, const Json& value) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::cout << Json::Object({{"tag", call["tag"]}, {kind, value}}).Write() << '\n' << std::flush;
}

template <typename T, typename Show>
absl::StatusOr<Json> Drain(const Scope& scope, const Flow<T>& flow, const std::stop_token& stop,
                           Show show) {
  const Subscription<T> items = scope.Subscribe(flow);
  while (true) {
    MR_ASSIGN_OR_RETURN(const std::optional<T> item, items.Next(stop));
    if (!item) return "ended";
    MR_RETURN_IF_ERROR(show(*item));
  }
}

absl::StatusOr<Json> Perform(const Scope& scope, ServerClient& client, const Json& call,
                             const std::stop_token& stop) {
  const std::string& what = call["do"].text();
  const std::string& stream = call["stream"].text();
  const auto show = [&](const Json& item) {
    Say(call, "item", item);
    return absl::OkStatus();
  };
  if (what == "command")
    return client.Command(call["name"].text(), call["args"], call["id"].text(), stop);
  if (what == "query") return client.Query(stream, call["query"], stop);
  if (what == "sql") return client.Sql(call["sql"].text(), call["options"], stop);
  if (what == "read") return client.Read(stream, call["window"].text());
  if (what == "watch") return Drain(scope, client.Watch(stream, call["window"].text()), stop, show);
  if (what == "status") return Drain(scope, client.Status(), stop, show);
  if (what == "alerts") return Drain(scope, client.Alerts(), stop, show);
  if (what == "progress") return Drain(scope, client.Progress(call["id"].text()), stop, show);
  if (what == "sourceProgress")
    return Drain(scope, client.SourceProgress(call["id"].text()), stop, show);
  if (what == "push") {
    MR_RETURN_IF_ERROR(client.Push(stream, call["text"].text(), stop));
    return "pushed";
  }
  return Drain(scope, client.Events(call["topic"].text(), {.cursor = call["cursor"].text()}), stop,
               [&](const ServerClient::Event& event) {
                 MR_RETURN_IF_ERROR(event.acknowledge());
                 return show(event.data);
               });
}

int Main(const char* address) {
  const std::unique_ptr<Host> host = *Host::Create();
  ServerClient::Options options;
  if (const char* token = std::getenv("MILLRACE_TOKEN")) options.token = token;
  const absl::StatusOr<std::unique_ptr<ServerClient>> client =
      ServerClient::Connect(*host, address, options);
  if (!client.ok()) {
    Say({}, "error", FailureToJson(client.status()));
    return 1;
  }
  std::vector<std::jthread> calls;
  for (std::string line; std::getline(std::cin, line);) {
    calls.emplace_back([&, call = *Json::Parse(line)](const std::stop_token& stop) {
      const absl::StatusOr<Json> result = Perform(*host, **client, call, stop);
      result.ok() ? Say(call, "result", *result)
                  : Say(call, "error", FailureToJson(result.status()));
    });
  }
  return 0;
}

}  // namespace
}  // namespace millrace::client_twin

// NOLINTNEXTLINE(bugprone-exception-escape): a test may simply die.
int main(int argc, char** argv) { return argc == 2 ? millrace::client_twin::Main(argv[1]) : 2; }
