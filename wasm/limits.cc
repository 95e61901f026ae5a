// The limits that a host applies.

#include "core/base/limits.h"

#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

struct HostLimits {
  double decode_bytes = kDecodeBytes;
  double decode_delay_ms = kDecodeDelayMs;
  double pause_bytes = kPauseBacklogBytes;
  double resume_bytes = kResumeBacklogBytes;
  double max_backlog_bytes = kMaxBacklogBytes;
  double inference_bytes = kMaxRecordBytes;
  double report_delay_ms = kReportDelayMs;
  double tick_ms = kTickMs;
  double linger_ms = kEmitterLingerMs;
  double max_frame_bytes = kMaxFrameBytes;
  double max_batch_bytes = kMaxSentBatchBytes;
  double time_slice_ms = kTimeSliceMs;
  double max_push_bytes = kMaxPushBytes;
};

}  // namespace

EMSCRIPTEN_BINDINGS(limits) {
  emscripten::value_object<HostLimits>("Limits")
      .field("decodeBytes", &HostLimits::decode_bytes)
      .field("decodeDelayMs", &HostLimits::decode_delay_ms)
      .field("pauseBytes", &HostLimits::pause_bytes)
      .field("resumeBytes", &HostLimits::resume_bytes)
      .field("maxBacklogBytes", &HostLimits::max_backlog_bytes)
      .field("inferenceBytes", &HostLimits::inference_bytes)
      .field("reportDelayMs", &HostLimits::report_delay_ms)
      .field("tickMs", &HostLimits::tick_ms)
      .field("lingerMs", &HostLimits::linger_ms)
      .field("maxFrameBytes", &HostLimits::max_frame_bytes)
      .field("maxBatchBytes", &HostLimits::max_batch_bytes)
      .field("timeSliceMs", &HostLimits::time_slice_ms)
      .field("maxPushBytes", &HostLimits::max_push_bytes);
  emscripten::function("limits", +[] { return HostLimits(); });
}

}  // namespace millrace::wasm
