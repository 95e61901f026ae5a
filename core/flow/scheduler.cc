#include "core/flow/scheduler.h"

#include <utility>

namespace millrace::flow {

std::optional<Permit> Scheduler::Find(PermitPool& pool) {
  PermitPool* at = &pool;
  for (; at != nullptr && !at->has_loan; at = at->parent) {
    if (at->size > 0 && at->used == at->size) return std::nullopt;
  }
  return Permit{&pool, at};
}

std::optional<Permit> Scheduler::Acquire(PermitPool& pool, Waiter& waiter) {
  const std::optional<Permit> permit = Find(pool);
  if (permit) {
    for (PermitPool* at = &pool; at != permit->lender; at = at->parent) ++at->used;
    if (permit->lender != nullptr) permit->lender->has_loan = false;
  } else if (waiter.pool_ == nullptr) {
    waiter.pool_ = &pool;
    waiter.place_ = waiters_.insert(waiters_.end(), &waiter);
  }
  return permit;
}

void Scheduler::Release(const Permit& permit) {
  for (PermitPool* at = permit.first; at != permit.lender; at = at->parent) --at->used;
  if (permit.lender != nullptr) permit.lender->has_loan = true;

  // One that is served and wants more goes to the back.
  auto next = waiters_.begin();
  for (size_t left = waiters_.size(); left > 0; --left) {
    Waiter& waiter = **next++;
    if (!Find(*waiter.pool_)) continue;
    StopWaiting(waiter);
    waiter.PermitIsFree();
  }
}

void Scheduler::StopWaiting(Waiter& waiter) {
  if (std::exchange(waiter.pool_, nullptr) != nullptr) waiters_.erase(waiter.place_);
}

}  // namespace millrace::flow
