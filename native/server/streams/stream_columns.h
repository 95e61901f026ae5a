#pragma once

#include <functional>
#include <mutex>
#include <utility>

#include "core/runtime/ingest/ingest_pipeline.h"

namespace millrace {

// A served stream's columns, which the input on any thread may revise.
class StreamColumns final : public SharedColumns {
 public:
  explicit StreamColumns(const StreamSpec& first)
      : inferrer_(*first.first_inferrer), latest_(std::make_shared<StreamSpec>(first)) {}

  StreamSpecPtr Latest() const override;
  absl::StatusOr<StreamSpecPtr> Learn(const Survey& survey) override;

  // For a stream from a query, whose columns the engine works out. It comes before all else.
  void Follow(std::function<StreamSpecPtr()> latest) { followed_ = std::move(latest); }

  // These two throw. `saved` is as SchemaInferrer::Save() gave it.
  StreamSpecPtr Want(const WindowSpec& window);
  StreamSpecPtr Restore(const Json& saved);

  // `windows` has each one's definition.
  std::vector<Warning> FindWarnings(const Coverage& coverage, const Json& windows) const;

 private:
  absl::StatusOr<StreamSpecPtr> Revise();

  std::function<StreamSpecPtr()> followed_;
  mutable std::mutex mutex_;
  SchemaInferrer inferrer_;
  StreamSpecPtr latest_;
};

}  // namespace millrace
