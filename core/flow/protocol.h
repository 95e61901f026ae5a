// What passes between the flow machine and its driver. web/src/flow/protocol.ts mirrors the
// numbers.

#pragma once

#include <cstdint>

namespace millrace::flow {

// A scope, running flow, provider, requirement or undo. The driver may use an id until it
// has been given that subject's kSettle, after which the id is another's.
using Id = uint32_t;

// Where the driver keeps a value or an error. Zero is none.
using Slot = uint32_t;

// What the driver is to do. In a flow, `step` is a place in its plan.
enum class Op : uint8_t {
  kIdle,
  kPull,     // Ask a source for an item. Answer kItem, kEnd or kFail.
  kCall,     // Run a step's callback on `slot`, with `number` as its index. Answer with a verdict.
  kPublish,  // Hand `slot` to the terminal.
  kRelease,  // Forget `slot`.
  kGather,   // Put a list of the `job` slots at `members` in `slot`.
  kFeed,     // Give `slot` to a step that recuts, or with none tell it that its input has ended.
  kOpen,     // Start a source that pushes. Answer kOpened.
  kClose,    // Close a source, opened or not. Answer kClosed, after kCleanupFailed if need be.
  kAbort,    // Signal a step's running callbacks, and later ones too unless `job` is 1.
  kYield,    // Let other work in if this has had the thread for long. Answer kResume.
  kReadClock,  // Answer kClock.
  kSetTimer,   // Answer kTimer with the same `job` after `number` ms. A step has one at a time.
  kClearTimer,
  kMakeError,  // Put Machine::error() in `slot`.
  kCancel,     // A scope or flow is closing. `slot` is the cause, unless it was simply closed.
  kUndo,       // Run an undo. Answer as for kClose.
  kAdmit,  // A queue has taken a put, or with `slot` refused it. `job` unanswered ones came before.
  kEnter,  // Run a requirement's body in the new scope `job`, on the provider `number`.
  kCleanupError,  // Keep `slot` for the subject's kSettle.
  kSettle,        // The subject is done. `slot` is its error, and for a flow `job` is its Reason.
  kLane,          // A kPull with a licence; see below.
  kWake,          // The machine's own; no driver sees it.
};

// A lane spares plain items their round trips. Where a source that answers at once feeds a
// region of one item, and nothing else is going on, the driver may itself pull up to `job` items,
// indexed from `number`, and run the callbacks up to `step` on each, for as long as the item is
// simply mapped, filtered out or consumed. To the machine it is all one pull.
//
// At anything else, and before any other call of the machine, the driver gives the lane up.
// It tells kLaneConsumed, and then answers the pull: as usual; with kResume and a `job` of 1 if its
// items are used up; or with kItem and, in `job`, one more than the stage whose callback has the
// item.

struct Command {
  double number = 0;
  Op op = Op::kIdle;
  Id subject = 0;
  uint32_t step = 0;
  uint32_t job = 0;
  Slot slot = 0;
  const Slot* members = nullptr;
};

// What has happened. For those marked with a star, Machine::Tell() gives the slot in which the
// driver must put the value or error before it asks for another command; or none, to discard it.
enum class EventKind : uint8_t {
  // The verdicts of a callback, with its `job`.
  kValue,  // * For a map or a recover.
  kYes,    //   Also for any callback whose result is of no account.
  kNo,     //   Also for a recover that skips.
  kUndecided,
  kExpected,  // *
  kThrew,     // *

  // Of a source, or of a provider.
  kItem,  // * For one that pushes, none means that it was not taken.
  kPut,   // * Of a queue, which answers kAdmit.
  kEnd,
  kFail,  // *
  kOpened,
  kCleanupFailed,  // *
  kClosed,

  kResume,
  kClock,  // `number` is the time, here and for the next.
  kTimer,

  // Of a scope, or a flow as a whole.
  kDemand,  // A subscription wants one more item.
  kStop,
  kStopWithCause,  // *

  kLaneConsumed,  // A lane has used up `job` items, of which `number` reached the terminal.
};

struct Event {
  EventKind what = EventKind::kStop;
  Id subject = 0;
  uint32_t step = 0;
  uint32_t job = 0;
  double number = 0;
};

// The step of a subject as a whole.
inline constexpr uint32_t kWhole = 0x7FFFFFFF;

// Why a flow closed.
enum class Reason : uint8_t { kEnded, kFailed, kUndecided, kClosed, kAborted, kTimedOut };

}  // namespace millrace::flow
