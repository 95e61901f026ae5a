// What a driver says of a flow, checked. It is JSON, so that both drivers get the same refusals.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/limits.h"
#include "core/base/options.h"
#include "core/flow/protocol.h"

namespace millrace::flow {

// A duration that a timer can hold.
std::optional<double> ReadDelay(Options& options, std::string_view name);

struct Limits {
  static absl::StatusOr<Limits> Parse(const Json& json);

  double grace_ms = kDefaultGraceMs;
  uint64_t outstanding = kDefaultOutstanding;
  uint64_t queue = kDefaultQueueItems;
  uint64_t output_items = kDefaultOutputItems;
  uint64_t pulls = UINT64_MAX;
  uint64_t chunk_bytes = kDefaultChunkBytes;
  uint64_t stream_bytes = kDefaultStreamBytes;
};

struct BufferSpec {
  enum class Overflow : uint8_t { kError, kDropNewest, kDropOldest, kBlock };

  // Finishes `options`. Only a source that `can_wait` may block.
  static absl::StatusOr<BufferSpec> Read(Options& options, const Limits& limits, bool can_wait);

  uint64_t capacity = kDefaultBufferItems;
  Overflow overflow = Overflow::kError;
  std::optional<double> resume_after;
};

// A source, stage or terminal: {kind, name?, options?}, with `name` for messages. A source also has
// {scope, key, claimed?, endless?, provider?, lanes?}, where `key` tells it from the others.
struct Step {
  enum class Kind : uint8_t {
    // Sources.
    kPull,
    kPush,
    kTimer,
    kQueue,
    kHub,
    // The stages of a region.
    kMap,
    kFilter,
    kRecover,
    // Barriers.
    kTake,
    kDrop,
    kChunk,
    kWindow,
    kChunkBy,
    kMerge,
    kTimeout,
    kDebounce,
    kThrottle,
    kLatest,
    kSwitchMap,
    kValidate,
    kDedup,
    kRecut,
    // Terminals: those with a callback, and those without.
    kFind,
    kAll,
    kReduce,
    kForEach,
    kEvery,
    kCollect,
    kCount,
    kFirst,
    kSubscribe,
  };

  static absl::StatusOr<Step> Parse(const Json& json, const Limits& limits);

  bool is_source() const { return kind <= Kind::kHub; }
  bool is_in_region() const { return kind >= Kind::kMap && kind <= Kind::kRecover; }
  bool is_terminal() const { return kind >= Kind::kFind; }

  bool has_callback() const {
    using enum Kind;
    return is_in_region() || kind == kChunkBy || kind == kSwitchMap || kind == kValidate ||
           kind == kDedup || (is_terminal() && kind < kCollect);
  }

  Kind kind = Kind::kPull;
  bool concurrent = false;
  bool trailing = false;
  bool endless = false;
  bool lanes = false;  // Its driver takes kLane.
  uint64_t count = 0;  // Of items, inputs or keys.
  uint64_t stride = 1;
  double ms = 0;
  BufferSpec buffer;
  Id scope = 0;
  Id provider = 0;
};

// Steps in postfix order: each takes its inputs from those before it. The terminal is last.
using Plan = std::vector<Step>;

absl::StatusOr<Plan> ParsePlan(const Json& steps, const Limits& limits);

}  // namespace millrace::flow
