#pragma once

#include <memory>

#include "core/flow/owned.h"
#include "core/flow/plan.h"
#include "core/flow/sources.h"

namespace millrace::flow {

// A hot source that outlives its readers: a queue or a hub. Its events are kItem, kEnd and
// kFail, and for a queue kPut. If it is undone or gets kStop before an ending, its readers are told
// so.
class Provider : public Owned {
 public:
  // `options` is {replay, ...buffer}.
  static absl::StatusOr<Provider*> CreateQueue(MachineState& machine, const Json& options,
                                               const Limits& limits);
  static Provider* CreateHub(MachineState& machine);

  // One whose provider has gone fails at its first pull.
  static std::unique_ptr<Source> CreateReader(Run& run, uint32_t place, const Step& step);

  // Whether this step could read it, either now or when the present reader has gone.
  virtual absl::Status CheckReader(const Step& /*step*/) const { return absl::OkStatus(); }

  // Whether it has one reader at a time, and whether it has that now.
  virtual bool is_exclusive() const { return false; }
  virtual bool is_taken() const { return false; }

  bool gone() const { return settled(); }

  // It is closed when this goes, if it is still there.
  void AddDependent(const std::shared_ptr<Owned>& dependent);

  void Undo() final;

  // {state, buffered, dropped, waiting, readers}
  virtual Json Status() const = 0;

 protected:
  using Owned::Owned;

  virtual std::unique_ptr<Source> Read(Run& run, uint32_t place, const Step& step) = 0;
  virtual void TellReadersItIsGone() = 0;

 private:
  std::vector<std::weak_ptr<Owned>> dependents_;
};

}  // namespace millrace::flow
