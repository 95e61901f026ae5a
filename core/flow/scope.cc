#include "core/flow/scope.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/text/text.h"
#include "core/flow/errors.h"

namespace millrace::flow {
namespace {

// None for a name that is not known.
Grants GrantNamed(std::string_view name) { return (name == "net") | (name == "files") << 1; }

Grants ReadGrants(Options& options, Grants otherwise) {
  if (options.Any("grants").is_null()) return otherwise;
  Grants grants = 0;
  for (const std::string& name : options.Texts("grants")) {
    if (GrantNamed(name) == 0) options.Refuse("grants", "a list of 'net' and 'files'");
    grants |= GrantNamed(name);
  }
  return grants;
}

}  // namespace

Scope::Scope(MachineState& machine, std::shared_ptr<HostState> host_state, Scope* parent)
    : Owned(machine), host_state_(std::move(host_state)), parent_(parent) {
  if (parent == nullptr) return;
  permits_.parent = &parent->permits_;
  concurrency_ = parent->concurrency_;
  depth_ = parent->depth_ + 1;
}

absl::StatusOr<Scope*> Scope::CreateRoot(MachineState& machine, const Json& options) {
  Options reader(options, "a host");
  auto host_state = std::make_shared<HostState>();
  const Json& limits = reader.Object("limits");
  const Grants grants = ReadGrants(reader, 0);
  if (reader.Flag("trace").value_or(false)) host_state->trace.emplace();
  MR_RETURN_IF_ERROR(reader.Finish());
  MR_ASSIGN_OR_RETURN(host_state->limits, Limits::Parse(limits));
  Scope* root = machine.Adopt<Scope>(host_state, nullptr).get();
  root->grants_ = grants;
  if (host_state->trace) root->path_ = "host";
  return root;
}

absl::StatusOr<Scope*> Scope::CreateChild(const Json& options) {
  Options reader(options, "a scope");
  const uint64_t concurrency = reader.Count("concurrency", 1).value_or(kDefaultConcurrency);
  if (concurrency > kMaxConcurrency)
    reader.Refuse("concurrency", absl::StrCat("at most ", kMaxConcurrency));
  const std::optional<double> timeout = ReadDelay(reader, "timeout");
  const Grants grants = ReadGrants(reader, UINT8_MAX);
  MR_RETURN_IF_ERROR(reader.Finish());
  MR_RETURN_IF_ERROR(CheckMayNest());

  Scope* child = machine_.Adopt<Scope>(host_state_, this).get();
  child->permits_.size = child->concurrency_ = static_cast<uint32_t>(concurrency);
  child->grants_ = grants;
  child->path_ = PathTo("scope");
  child->Join(*this);
  if (timeout) child->SetTimer(child->timeout_ms_ = *timeout);
  return child;
}

Scope& Scope::CreateInner(std::string path, bool lent) {
  Scope& inner = *machine_.Adopt<Scope>(host_state_, this);
  inner.permits_.has_loan = lent;
  inner.path_ = std::move(path);
  return inner;
}

std::string Scope::PathTo(std::string_view kind) const {
  return host_state_->trace ? absl::StrCat(path_, "/", kind, "-", ++host_state_->last_serial) : "";
}

bool Scope::IsWithin(const Scope& other) const {
  const Scope* scope = this;
  while (scope != nullptr && scope != &other) scope = scope->parent_;
  return scope != nullptr;
}

absl::Status Scope::CheckOpen() const {
  return closing() ? Closed("this scope is closed") : absl::OkStatus();
}

absl::Status Scope::CheckMayNest() const {
  return depth_ < kMaxScopeDepth
             ? CheckOpen()
             : PastLimit("scopes are nested deeper than the limit of ", kMaxScopeDepth);
}

absl::Status Scope::CheckGrant(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    if ((scope->grants_ & GrantNamed(name)) != 0) continue;
    return WithCode("ASYNC_STREAM_PERMISSION",
                    absl::StrCat("this needs the grant ", Quoted(name), ", which ",
                                 scope->parent_ == nullptr ? "the host" : "a scope", " lacks"));
  }
  return absl::OkStatus();
}

absl::Status Scope::Revoke(const Json& name) {
  if (GrantNamed(name.text()) == 0)
    return BadOption("a grant is 'net' or 'files', not ", Excerpt(name.Write(), 60));
  grants_ &= ~GrantNamed(name.text());
  return absl::OkStatus();
}

void Scope::Close(const Cause& cause) {
  Cancel(cause);
  Undo();
}

void Scope::Cancel(const Cause& cause) {
  if (closing()) return;
  cause_ = cause;
  ClearTimer();
  Post(Op::kCancel, cause.error);
  // A copy, since one that is cancelled may close another's owner.
  for (Owned* owned : std::vector(stack_.rbegin(), stack_.rend())) owned->Cancel(cause);
}

void Scope::Undo() {
  if (std::exchange(undoing_, true)) return;
  Unwind();
  if (!settled()) SetTimer(host_state_->limits.grace_ms);
}

void Scope::Abandon() {
  Cancel({});
  undoing_ = abandoning_ = true;
  awaited_ = nullptr;
  Unwind();
}

void Scope::Erase(std::list<Owned*>::iterator place) {
  if (*place == awaited_) awaited_ = nullptr;
  stack_.erase(place);
}

void Scope::Unwind() {
  if (!undoing_ || settled() || std::exchange(in_unwind_, true)) return;
  while (awaited_ == nullptr && !stack_.empty()) {
    awaited_ = stack_.back();
    abandoning_ ? awaited_->Abandon() : awaited_->Undo();
  }
  in_unwind_ = false;
  if (!stack_.empty()) return;
  Settle();
  if (when_closed_) std::exchange(when_closed_, nullptr)();
}

Slot Scope::On(const Event& event) {
  if (TakeTimer(event)) {
    if (undoing_) {
      NoteCleanupError(machine_.NewError(GraceExceeded(host_state_->limits.grace_ms)));
      Abandon();
    } else {
      const std::string message = absl::StrCat("the scope's timeout of ",
                                               static_cast<int64_t>(timeout_ms_), " ms has passed");
      Close({Reason::kTimedOut, machine_.NewError(WithCode("ASYNC_TIMEOUT", message))});
    }
  }
  if (event.what == EventKind::kStop) Close();
  if (event.what != EventKind::kStopWithCause || closing()) return 0;
  const Value error = machine_.NewValue();
  Close({Reason::kAborted, error});
  return error.slot();
}

}  // namespace millrace::flow
