#include "native/server/status_publisher.h"

#include <chrono>
#include <utility>

namespace millrace {

Bulletin::Bulletin(Plant& plant, double interval_ms, std::function<Task<std::string>()> compose)
    : interval_ms_(interval_ms),
      compose_(std::move(compose)),
      changes_(Must(plant.flows().MakeHub<Done>())),
      editions_(Must(plant.flows().MakeHub<Edition>())),
      publishing_(changes_.Read({.capacity = 1, .overflow = Overflow::kDropNewest})
                      .Throttle(std::chrono::milliseconds(static_cast<int64_t>(interval_ms)),
                                /*trailing=*/true)
                      .ForEach([this, &plant](const Done&, const Context&, Reply<Done> published) {
                        plant.front().Spawn(Publish(std::move(published)));
                      })) {}

void Bulletin::Changed() const {
  if (readers_.use_count() > 1) changes_.Publish({});
}

Task<Bulletin::Edition> Bulletin::Compose() {
  const uint64_t number = ++last_number_;
  co_return Edition{number, MakePush("item", co_await compose_())};
}

Task<> Bulletin::Publish(Reply<Done> published) {
  try {
    editions_.Publish(co_await Compose());
  } catch (const Failure&) {
    Changed();  // So that it is tried again.
  }
  published(Done{});
}

}  // namespace millrace
