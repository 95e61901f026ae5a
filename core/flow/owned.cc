#include "core/flow/owned.h"

#include <algorithm>

#include "core/flow/scope.h"

namespace millrace::flow {

void Owned::Join(Scope& owner) {
  if (std::ranges::none_of(places_, [&](const auto& place) { return place.first == &owner; }))
    places_.emplace_back(&owner, owner.Push(*this));
}

void Owned::NoteCleanupError(const Value& error) {
  // One more than the limit, since the first may have to stand as the error itself.
  if (settled_ || cleanup_errors_.size() > kMaxCleanupErrors) return;
  if (std::ranges::count(cleanup_errors_, error.slot(), &Value::slot) > 0) return;
  cleanup_errors_.push_back(error);
  for (const auto& [owner, place] : places_) {
    if (owner->closing()) owner->NoteCleanupError(error);
  }
}

void Owned::Settle(Value error, Reason reason) {
  if (std::exchange(settled_, true)) return;
  ClearTimer();
  for (const Value& cleanup_error : cleanup_errors_) Post(Op::kCleanupError, cleanup_error);
  Post(Op::kSettle, std::move(error), static_cast<uint32_t>(reason));
  const auto places = std::exchange(places_, {});
  for (const auto& [owner, place] : places) owner->Erase(place);
  for (const auto& [owner, place] : places) owner->Unwind();
}

void Deferred::Undo() {
  if (!std::exchange(started_, true)) Post(Op::kUndo);
}

void Deferred::Abandon() {
  Undo();
  Settle();
}

Slot Deferred::On(const Event& event) {
  if (event.what == EventKind::kClosed) Settle();
  if (event.what != EventKind::kCleanupFailed) return 0;
  const Value error = machine_.NewValue();
  NoteCleanupError(error);
  return error.slot();
}

}  // namespace millrace::flow
