#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "core/flow/directory.h"
#include "core/flow/owned.h"
#include "core/flow/plan.h"
#include "core/flow/scheduler.h"
#include "core/flow/trace.h"

namespace millrace::flow {

// What a root scope shares with all below it.
struct HostState {
  Limits limits;
  Scheduler scheduler;
  Directory directory;
  std::optional<Trace> trace;
  uint64_t last_serial = 0;  // Numbers scopes and flows in the trace.
};

// A set of the kinds of authority: "net" and "files".
using Grants = uint8_t;

// An owner: one stack of things to undo, with a share of permits and of authority.
class Scope final : public Owned {
 public:
  // `options` is {limits, grants, trace}.
  static absl::StatusOr<Scope*> CreateRoot(MachineState& machine, const Json& options);

  // `options` is {concurrency, timeout, grants}. The child is put on this scope's stack.
  absl::StatusOr<Scope*> CreateChild(const Json& options);

  // For a callback, which must close it. It has no permits but the one that it may be `lent`.
  Scope& CreateInner(std::string path, bool lent);

  Scope(MachineState& machine, std::shared_ptr<HostState> host_state, Scope* parent);

  HostState& host_state() const { return *host_state_; }
  PermitPool& permits() { return permits_; }
  bool closing() const { return cause_.has_value(); }

  // How many marked callbacks may run at once, or 0 if no child scope says.
  uint32_t concurrency() const { return concurrency_; }

  // Empty unless there is a trace.

  std::string PathTo(std::string_view kind) const;

  bool IsWithin(const Scope& other) const;

  absl::Status CheckOpen() const;

  // Also refuses one that is nested too deeply to have more below it.
  absl::Status CheckMayNest() const;

  absl::Status CheckGrant(std::string_view name) const;
  absl::Status Revoke(const Json& name);

  void Close(const Cause& cause = {});
  void WhenClosed(std::function<void()> callback) { when_closed_ = std::move(callback); }

  void Cancel(const Cause& cause) override;
  void Undo() override;
  void Abandon() override;
  Slot On(const Event& event) override;

 private:
  friend class Owned;

  std::list<Owned*>::iterator Push(Owned& owned) { return stack_.insert(stack_.end(), &owned); }
  void Erase(std::list<Owned*>::iterator place);

  // Goes on down the stack, until something needs waiting for.
  void Unwind();

  std::shared_ptr<HostState> host_state_;
  Scope* parent_;
  PermitPool permits_;
  uint32_t concurrency_ = 0;
  Grants grants_ = UINT8_MAX;
  double timeout_ms_ = 0;
  std::string path_;
  int depth_ = 0;

  std::list<Owned*> stack_;
  std::optional<Cause> cause_;
  bool undoing_ = false;
  bool abandoning_ = false;
  bool in_unwind_ = false;
  Owned* awaited_ = nullptr;
  std::function<void()> when_closed_;
};

}  // namespace millrace::flow
