#include "native/server/memory_keeper.h"

#include <map>

#include "core/base/text/text.h"
#include "native/base/terminal_text.h"

namespace millrace {
namespace {

// A stream that fills again as soon as it has room is not logged each time.
constexpr double kRoomConfirmedMs = 1000;

Task<> MakeRoom(ServedStream& stream) {
  ThreadedEngine& engine = stream.engine();
  const auto held_bytes = [&] {
    return engine.With(
        [&](const runtime::Engine& core) { return core.memory().TotalOf(stream.id()); });
  };
  const uint64_t before = held_bytes();
  co_await Ask(engine, [&](runtime::Engine& core) { return core.Shed(stream.id(), stream.Now()); });
  if (held_bytes() != before) stream.Note([](StreamState& state) { state.NoteChange(); });
  if (stream.IsFull())
    co_await Ask(engine, [](runtime::Engine& core) { return core.ShedSnapshot(); });
}

}  // namespace

Task<> KeepMemory(Catalog& catalog, std::stop_token stop) {
  std::map<const ServedStream*, double> last_full_ms;
  while (co_await Elapse(kPublishMs, stop)) {
    for (ServedStream& stream : catalog.streams()) {
      const auto known = last_full_ms.find(&stream);
      if (stream.IsFull()) {
        if (known == last_full_ms.end()) Log(stream.Refusal().message());
        last_full_ms[&stream] = SteadyClockMs();
        (co_await Settled(MakeRoom(stream))).IgnoreError();
      } else if (known != last_full_ms.end() &&
                 SteadyClockMs() > known->second + kRoomConfirmedMs) {
        last_full_ms.erase(known);
        Log(absl::StrCat("the stream ", Quoted(stream.config().name), " has room again"));
      }
    }
  }
}

}  // namespace millrace
