#pragma once

#include <mutex>

#include "core/runtime/ingest/ingest_pipeline.h"

namespace millrace {

// A served stream's columns, which the input on any thread may revise.
class StreamColumns final : public SharedColumns {
 public:
  explicit StreamColumns(const StreamSpec& first)
      : inferrer_(*first.first_inferrer), latest_(std::make_shared<StreamSpec>(first)) {}

  StreamSpecPtr Latest() const override;
  absl::StatusOr<StreamSpecPtr> Learn(const Survey& survey) override;

  // These two throw. `saved` is as SchemaInferrer::Save() gave it.
  StreamSpecPtr Want(const WindowSpec& window);
  StreamSpecPtr Restore(const Json& saved);

  // `windows` has each one's definition.
  std::vector<Warning> FindWarnings(const Coverage& coverage, const Json& windows) const;

 private:
  absl::StatusOr<StreamSpecPtr> Revise();

  mutable std::mutex mutex_;
  SchemaInferrer inferrer_;
  StreamSpecPtr latest_;
};

}  // namespace millrace
