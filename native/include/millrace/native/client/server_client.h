#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "native/flow/scope.h"

namespace millrace {

class ClientTransport;

// A client of `millrace serve`, under the rules of docs/reference/server-client.md. Any thread may
// use it. Calls block, and wait while it is offline; stopping their token cancels them. Rows and
// results are JSON, as the protocol has them.
class ServerClient {
 public:
  struct Options {
    std::optional<std::string> token;
    bool retry_first_attempt = false;

    // Hears each change of the connection, on the client's own thread.
    std::function<void(std::string_view state, uint64_t attempt, const absl::Status& error)>
        changed;
  };

  struct EventsOptions {
    std::optional<uint64_t> from;
    std::optional<std::string> cursor;
  };

  struct Event {
    uint64_t seq = 0;
    double time = 0;
    Json data;
    std::function<absl::Status()> acknowledge;  // It blocks, and without a cursor does nothing.
  };

  // Waits for the server's hello. Its flows belong to a child of `owner`, and end with it.
  static absl::StatusOr<std::unique_ptr<ServerClient>> Connect(const Scope& owner,
                                                               std::string_view address,
                                                               const Options& options);
  ~ServerClient();

  // With no `id` it has a random one. Stopping it stops the work on the server.
  absl::StatusOr<Json> Command(std::string_view name, Json args, std::string id = "",
                               const std::stop_token& stop = {});

  // `input` is whole, and is stored in parts, each exactly once.
  absl::Status Push(std::string_view stream, std::string_view input,
                    const std::stop_token& stop = {});

  // These give {columns, rows}. The options are as the protocol has them.
  absl::StatusOr<Json> Sql(std::string_view text, Json options = {},
                           const std::stop_token& stop = {});
  absl::StatusOr<Json> Query(std::string_view stream, Json query, const std::stop_token& stop = {});
  absl::StatusOr<Json> Read(std::string_view stream, std::string_view window, Json options = {},
                            const std::stop_token& stop = {});

  // A slow reader of these three gets the latest.
  Flow<Json> Watch(std::string_view stream, std::string_view window, Json options = {}) const;
  Flow<Json> Status() const;
  Flow<Json> Alerts() const;

  // It ends after the terminal event.
  Flow<Json> Progress(std::string_view id) const;
  Flow<Json> SourceProgress(std::string_view id) const;

  Flow<Event> Events(std::string_view topic, const EventsOptions& options) const;

 private:
  ServerClient(std::shared_ptr<ClientTransport> line, OwnedScope scope);

  Flow<Json> Subscribe(Json request, const BufferOptions& buffer) const;

  std::shared_ptr<ClientTransport> transport_;
  OwnedScope scope_;
};

}  // namespace millrace
