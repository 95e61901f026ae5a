#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/execution/live/dataflow.h"
#include "core/runtime/live/event_clock.h"
#include "core/runtime/live/reorder_buffer.h"
#include "core/runtime/stream_spec.h"

namespace millrace::runtime {

// Feeds a dataflow from its streams, and keeps its one watermark.
//
// That is the least of each stream's time less its `lateness`, over the streams that are sending.
// When none is, it is the newest time of any. Whether a row is late follows from the order of the
// rows, ticks and ends alone, however the rows were batched.
class ViewInputs {
 public:
  // The first two must outlive this. `stepped` is called whenever the dataflow may have output.
  ViewInputs(LiveContext& context, Dataflow& dataflow, std::span<const StreamSpecPtr> streams,
             std::function<void()> stepped);

  // Rows that were kept come first. They are never late, so time waits until Begin().
  void Add(uint32_t table, const Batch& batch, const Mask& rows, double arrival);
  void Begin(std::span<const double> heard_at);

  // The stream is silent if it has been for its `lateness`. Returns whether that is new.
  bool Tick(uint32_t table, double now);
  double NextTick(uint32_t table) const;
  void End(uint32_t table);

  // Before a reading.
  void ShowTime();

  double watermark() const { return watermark_; }
  uint64_t pending() const;
  uint64_t MemoryBytes() const;

  // These bytes are stored.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  enum class State : uint8_t { kSending, kSilent, kEnded };

  struct Input {
    bool has_watermark() const { return plan->timing >= LivePlan::Input::Timing::kWatermark; }

    StreamSpecPtr spec;
    const LivePlan::Input* plan;
    EventClock clock;
    std::optional<ReorderBuffer> buffer;
    State state = State::kSending;
    double heard_at = -kInfinity;
    double time = -kInfinity;  // As of the rows that have been passed on.
  };

  std::span<const double> TimesOf(const Input& input, const Batch& batch, const Mask& rows);
  void Hear(Input& input, double arrival);
  void PassOn(uint32_t table, Batch batch, const Mask& rows, size_t begin, size_t end, double time);
  void Advance();

  LiveContext& context_;
  Dataflow& dataflow_;
  std::function<void()> stepped_;
  std::vector<Input> inputs_;
  bool has_begun_ = false;
  double watermark_ = -kInfinity;
  std::span<const double> times_;  // Of the batch in hand.
  std::vector<double> converted_;
};

}  // namespace millrace::runtime
