#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "native/cli/input/input.h"
#include "native/cli/signals.h"

namespace millrace {

// A command's sources, read in the way that suits them. Ctrl-C ends those that are live, so that
// there is still a result. It kills the reading of a file as usual, since half a file has none.
class OpenInput {
 public:
  // Without `liveness`, it is live only if some source needs that.
  static absl::StatusOr<std::unique_ptr<OpenInput>> Create(const QueryOptions& options,
                                                           std::optional<Liveness> liveness = {});
  static absl::StatusOr<std::unique_ptr<OpenInput>> Create(std::vector<Address> addresses,
                                                           std::optional<Liveness> liveness = {});
  ~OpenInput();

  Input& input() { return *input_; }
  const std::vector<Address>& addresses() const { return addresses_; }

  // Null unless it is live.
  Signals* signals() { return signals_.get(); }

  // If all sources are regular files.
  std::optional<uint64_t> TotalBytes() const;

 private:
  OpenInput() = default;

  std::vector<Address> addresses_;
  std::shared_ptr<Signals> signals_;
  std::unique_ptr<Input> input_;
};

}  // namespace millrace
