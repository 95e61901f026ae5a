#include "native/server/status_publisher.h"

#include <chrono>
#include <utility>

namespace millrace {

StatusPublisher::StatusPublisher(ServerContext& context, double interval_ms,
                                 std::function<Task<std::string>()> compose)
    : interval_ms_(interval_ms),
      compose_(std::move(compose)),
      changes_(Must(context.flows().MakeHub<Done>())),
      updates_(Must(context.flows().MakeHub<Update>())),
      publishing_(
          changes_.Read({.capacity = 1, .overflow = Overflow::kDropNewest})
              .Throttle(std::chrono::milliseconds(static_cast<int64_t>(interval_ms)),
                        /*trailing=*/true)
              .ForEach([this, &context](const Done&, const Context&, Reply<Done> published) {
                context.front().Spawn(Publish(std::move(published)));
              })) {}

void StatusPublisher::Changed() const {
  if (readers_.use_count() > 1) changes_.Publish({});
}

Task<StatusPublisher::Update> StatusPublisher::Compose() {
  const uint64_t number = ++last_number_;
  co_return Update{number, MakePush("item", co_await compose_())};
}

Task<> StatusPublisher::Publish(Reply<Done> published) {
  try {
    updates_.Publish(co_await Compose());
  } catch (const Failure&) {
    Changed();  // So that it is tried again.
  }
  published(Done{});
}

}  // namespace millrace
