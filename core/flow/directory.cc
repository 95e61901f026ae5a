#include "core/flow/directory.h"

#include <functional>
#include <utility>

#include "core/base/text/text.h"
#include "core/flow/provider.h"
#include "core/flow/scope.h"

namespace millrace::flow {

// The scopes in which bodies run are withdrawn before it settles, and so before its queue goes.
class Directory::Provision final : public Owned {
 public:
  Provision(MachineState& machine, Directory& directory, std::string name, Id provider)
      : Owned(machine), directory_(directory), name_(std::move(name)), provider_(provider) {}

  Id provider() const { return provider_; }

  void Watch(Scope& user, std::function<void()> when_closed) {
    user.WhenClosed(
        [this, place = users_.insert(users_.end(), &user), when_closed = std::move(when_closed)] {
          users_.erase(place);
          if (withdrawn_ && users_.empty()) Settle();
          when_closed();
        });
  }

  void Cancel(const Cause& /*cause*/) override {
    if (std::exchange(cancelled_, true)) return;
    directory_.entries_[name_].provision = nullptr;
    directory_.ForgetIfUnused(name_);
  }

  void Undo() override { Withdraw(&Scope::Undo); }
  void Abandon() override { Withdraw(&Scope::Abandon); }

 private:
  void Withdraw(void (Scope::*undo)()) {
    const auto users = users_;
    for (Scope* user : users) user->Cancel({});
    for (Scope* user : users) (user->*undo)();
    withdrawn_ = true;
    if (users_.empty()) Settle();
  }

  Directory& directory_;
  std::string name_;
  Id provider_;
  std::list<Scope*> users_;
  bool cancelled_ = false;
  bool withdrawn_ = false;
};

class Directory::Requirement final : public Owned {
 public:
  Requirement(MachineState& machine, Directory& directory, Scope& scope, std::string name)
      : Owned(machine), directory_(directory), scope_(scope), name_(std::move(name)) {}

  // A name can be provided again while the last body is still cleaning up. The next waits for that.
  void Enter(Provision& provision) {
    is_due_ = std::exchange(is_inside_, true);
    if (is_due_) return;
    Scope& user = **scope_.CreateChild(Json());
    provision.Watch(user, [this] { Exit(); });
    Post(Op::kEnter, {}, user.id(), provision.provider());
  }

  void Cancel(const Cause& /*cause*/) override {
    if (std::exchange(cancelled_, true)) return;
    directory_.entries_[name_].requirements.remove(this);
    directory_.ForgetIfUnused(name_);
  }

  // The scopes that it made are above it on the same stack.
  void Undo() override { Settle(); }

 private:
  void Exit() {
    is_inside_ = false;
    if (!is_due_ || scope_.closing()) return;
    if (Provision* provision = directory_.entries_[name_].provision) Enter(*provision);
  }

  Directory& directory_;
  Scope& scope_;
  std::string name_;
  bool is_inside_ = false;
  bool is_due_ = false;
  bool cancelled_ = false;
};

absl::StatusOr<Id> Directory::Provide(MachineState& machine, Scope& scope, const std::string& name,
                                      Provider& provider) {
  Entry& entry = entries_[name];
  if (entry.provision != nullptr)
    return BadOption(Quoted(name), " is provided already; close the scope that provides it first");
  const auto provision = machine.Adopt<Provision>(*this, name, provider.id());
  provider.AddDependent(provision);
  entry.provision = provision.get();
  entry.provision->Join(scope);
  for (Requirement* requirement : entry.requirements) requirement->Enter(*entry.provision);
  return entry.provision->id();
}

Id Directory::Require(MachineState& machine, Scope& scope, const std::string& name) {
  Entry& entry = entries_[name];
  Requirement& requirement =
      *entry.requirements.emplace_back(machine.Adopt<Requirement>(*this, scope, name).get());
  requirement.Join(scope);
  if (entry.provision != nullptr) requirement.Enter(*entry.provision);
  return requirement.id();
}

void Directory::ForgetIfUnused(const std::string& name) {
  const auto entry = entries_.find(name);
  if (entry->second.provision == nullptr && entry->second.requirements.empty())
    entries_.erase(entry);
}

}  // namespace millrace::flow
