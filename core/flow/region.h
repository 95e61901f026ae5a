#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/flow/node.h"
#include "core/flow/plan.h"
#include "core/flow/scheduler.h"
#include "core/flow/scope.h"

namespace millrace::flow {

// Neighbouring callbacks, with a ring of the items that are on their way through them. Items
// leave in the order they came. A callback's step is the region's own plus its stage, and its
// `job` is its item's place in the ring.
//
// The callback of chunkBy, switchMap or events is a region of one stage. So is a terminal's, unless
// it ends a lane. For switchMap, the rest of the ring has the calls that were superseded and have
// yet to return.
class Region final : public Node, private Scheduler::Waiter {
 public:
  Region(Run& run, uint32_t place, std::span<const Step> steps, size_t number);

  void Request() override;
  bool Confirm(const Command& command) override;
  Slot On(const Event& event) override;

  // Whether it is of maps, filters and recovers.
  bool is_segment() const { return steps_.front().is_in_region(); }

  // The scope of a running callback, made when first asked for. Null if it has ended.
  Scope* ScopeOf(uint32_t place);
  std::string PathOf(uint32_t job) const;

  // For kDedup: whether `key` is among the last few, which it then joins.
  bool Repeats(const std::string& key);

  size_t stages() const { return steps_.size(); }

  // The next item is one that a lane has already taken to this stage, whose callback has it.
  void ExpectRunningAt(uint32_t stage) { running_at_ = stage; }

  // Stops waiting for callbacks that have ignored their signal.
  void Abandon();

 private:
  enum class State : uint8_t {
    kWaiting,
    kRunning,
    kUnwinding,
    kPassed,
    kSkipped,
    kUndecided,
    kLost
  };

  struct Job {
    Item item;  // Or, on its way to a recover, an expected error.
    uint32_t stage = 0;
    State state = State::kLost;
    EventKind verdict = EventKind::kYes;
    bool is_superseded = false;
    std::optional<Permit> permit;
    Scope* scope = nullptr;
  };

  void Receive(size_t input, Item&& item) override;
  void Finish(size_t input, Ending&& ending) override;
  void OnClose() override;
  void PermitIsFree() override { Dispatch(); }

  Job& At(uint32_t sequence) { return jobs_[sequence & mask_]; }
  const Step& StepOf(const Job& job) const { return steps_[job.stage]; }

  bool switches() const { return steps_.front().kind == Step::Kind::kSwitchMap; }
  bool HasRoom() const;
  void Supersede();

  void Advance();
  void Deliver();
  void Dispatch();
  void Fill();
  void NoteRunning(Job& job);
  void Start(Job& job);
  void Complete(Job& job);
  void Apply(Job& job);
  void MoveTo(Job& job, size_t stage, bool recovering);
  void Fail(Value error);
  void StopWork(uint32_t end);
  void TraceCall(std::string_view type, const Job& job);

  std::span<const Step> steps_;
  size_t number_;
  uint32_t width_;
  std::vector<Job> jobs_;
  uint32_t mask_;
  uint32_t head_ = 0;
  uint32_t tail_ = 0;
  uint32_t queued_ = 0;

  bool wanted_ = false;  // Otherwise the item last delivered still counts against the width.
  bool pulling_ = false;
  bool unmarked_running_ = false;
  bool stopped_ = false;
  std::optional<Ending> ending_;
  std::optional<uint32_t> running_at_;

  std::deque<std::string> key_order_;
  absl::flat_hash_set<std::string> keys_;
};

}  // namespace millrace::flow
