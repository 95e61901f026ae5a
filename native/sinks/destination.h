// Somewhere that a server's sink sends rows to.

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "core/base/options.h"
#include "core/vector/record_batch.h"
#include "core/vector/schema.h"
#include "native/base/task.h"

namespace millrace {

// Rows that follow one another in a stream.
struct OutgoingRows {
  // It is the same however often the row is sent, and no other row has it.
  std::string IdOf(size_t row) const { return absl::StrCat(series, "-", first_row + row + 1); }

  Schema schema;
  RecordBatch rows;
  std::string series;
  uint64_t first_row = 0;
  double arrival_time = 0;  // Of the first.
  size_t sent = 0;          // A destination may note its progress here, for the next attempt.
};

// It is immutable, and its options have been checked.
class Destination {
 public:
  struct Traits {
    std::string name;      // For messages and statistics. It has no secret.
    std::string identity;  // Its cursor's key. Nor has this.
    double every_ms = 0;   // If it is set, the rows that arrive in each such period go together.
    std::optional<std::string> key;  // A column that the rows must have.
  };

  // Returns once the rows are safely there.
  using Send = std::function<Task<>(OutgoingRows&)>;

  struct Session {
    std::stop_token stop;
    std::function<Task<>(Send)> use;
    std::function<void(const absl::Status&)> skipped;  // For a row that can never be sent.
  };

  // For an entry in a stream's `sinks`, whose paths are relative to `folder`.
  static absl::StatusOr<std::shared_ptr<const Destination>> Create(
      const Json& config, std::string_view stream, const std::filesystem::path& folder);

  explicit Destination(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Destination() = default;

  const Traits& traits() const { return traits_; }

  // Connects, if it needs to, for as long as `session.use` runs. It never retries.
  virtual Task<> Open(Session session) const = 0;

 private:
  Traits traits_;
};

using DestinationPtr = std::shared_ptr<const Destination>;

absl::StatusOr<DestinationPtr> CreateBrokerDestination(const Json& config);
absl::StatusOr<DestinationPtr> CreateWebhookDestination(const Json& config);
absl::StatusOr<DestinationPtr> CreateFileDestination(const Json& config, std::string_view stream,
                                                     const std::filesystem::path& folder);

}  // namespace millrace
