#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <utility>

#include "native/flow/scope.h"

namespace millrace {

class EngineHost;

// Streams, SQL and live views in this process, as the package's engine has them. Options and rows
// are JSON, by the package's names. Any thread may use it. Calls block, and so are not for a
// callback of the Host that owns it.
class Engine {
 public:
  struct Options {
    uint32_t workers = 0;  // 0 for one a core.
    std::optional<uint64_t> memory_bytes;
  };

  // A stream or a view, which closes when this goes.
  class Handle {
   public:
    Handle(std::shared_ptr<EngineHost> host, uint64_t id) : host_(std::move(host)), id_(id) {}
    Handle(Handle&&) noexcept = default;
    Handle& operator=(Handle&& other) noexcept {
      host_.swap(other.host_);
      std::swap(id_, other.id_);
      return *this;
    }
    ~Handle();

   protected:
    std::shared_ptr<EngineHost> host_;
    uint64_t id_;
  };

  class Stream : public Handle {
   public:
    using Handle::Handle;

    // `bytes` may be cut anywhere. It waits while the workers are far behind. A refusal, as for
    // want of memory, comes with this or a later call.
    absl::Status Push(std::string_view bytes);

    // These wait for every push so far, and give its statistics. End() also takes a last line that
    // has no line end, and lets views wait for no more. The next push begins a new input.
    absl::StatusOr<Json> Flush();
    absl::StatusOr<Json> End();

    // Of a keyed stream. It gives the number of rows that went.
    absl::StatusOr<uint64_t> Delete(std::string_view condition, Json parameters = {});
  };

  class View : public Handle {
   public:
    using Handle::Handle;

    // Gives {columns, rows, stats}.
    absl::StatusOr<Json> Read(const Json& options = {}, const std::stop_token& stop = {}) const;

    // The same at once, and then whenever the rows differ. A slow reader gets the latest.
    Flow<Json> Watch(const Json& options = {}) const;

    absl::Status SetParameters(const Json& parameters);
  };

  // Its flows belong to a child of `owner`. It ends with that, or when it goes.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const Scope& owner, const Options& options);
  ~Engine();

  absl::StatusOr<Stream> CreateStream(const Json& options);
  absl::StatusOr<View> Live(std::string_view sql, const Json& options = {});

  // Gives {columns, rows}.
  absl::StatusOr<Json> Sql(std::string_view text, const Json& options = {},
                           const std::stop_token& stop = {});

 private:
  Engine(std::shared_ptr<EngineHost> host, OwnedScope scope);

  std::shared_ptr<EngineHost> host_;
  OwnedScope scope_;
};

}  // namespace millrace
