#pragma once

#include <cstdint>
#include <list>
#include <optional>

namespace millrace::flow {

// One scope's permits.
struct PermitPool {
  PermitPool* parent = nullptr;
  uint32_t size = 0;  // 0 for a scope that sets no limit.
  uint32_t used = 0;

  // A callback's own scope can lend the callback's permit, which stands for one from
  // every pool above. So work that a callback waits for can always go on.
  bool has_loan = false;
};

// The right to run one marked callback.
struct Permit {
  PermitPool* first = nullptr;
  PermitPool* lender = nullptr;  // Where it stops, if not at the root.
};

// Gives out the permits of one host, to those who wait for them in turn.
class Scheduler {
 public:
  class Waiter {
   public:
    virtual ~Waiter() = default;
    virtual void PermitIsFree() = 0;

   private:
    friend class Scheduler;
    PermitPool* pool_ = nullptr;
    std::list<Waiter*>::iterator place_;
  };

  // One from `pool` and from each above it, or else `waiter` is told when to try again.
  std::optional<Permit> Acquire(PermitPool& pool, Waiter& waiter);
  void Release(const Permit& permit);

  void StopWaiting(Waiter& waiter);

 private:
  static std::optional<Permit> Find(PermitPool& pool);

  std::list<Waiter*> waiters_;
};

}  // namespace millrace::flow
