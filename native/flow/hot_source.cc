#include "native/flow/hot_source.h"

#include <utility>

#include "native/flow/providers.h"

namespace millrace {

Json BufferOptions::ToJson() const {
  constexpr std::string_view kNames[] = {"error", "dropNewest", "dropOldest", "block"};
  Json json = Json::Object({{"overflow", kNames[static_cast<size_t>(overflow)]}});
  if (capacity) json.Add("capacity", *capacity);
  if (resume_after) json.Add("resumeAfter", resume_after->count());
  return json;
}

namespace flow {

std::shared_ptr<Link> HotSource::Reader(const std::shared_ptr<Lifetime>& scope, Json options) {
  std::shared_ptr<Link> link = MakeLink(*scope, kind_, std::move(options));
  link->home = scope;
  link->provider = shared_from_this();
  return link;
}

absl::Status HotSource::Put(Boxed item) {
  // The lock keeps the answers in the order in which the machine heard the puts.
  std::unique_lock lock(mutex_);
  if (settled_) return Closed("this queue is closed");
  if (driver_->IsOwnThread())
    return Unsupported("Put() would block the thread that must answer it; use Offer()");
  std::future<absl::Status> answer = puts_.emplace_back().get_future();
  Tell(EventKind::kPut, kWhole, std::move(item));
  lock.unlock();
  return answer.get();
}

void HotSource::Obey(const Command& command, const Boxed& value) {
  Subject::Obey(command, value);
  const std::scoped_lock lock(mutex_);
  if (command.op == Op::kAdmit) {
    const auto put = puts_.begin() + command.job;
    put->set_value(command.slot != 0 ? Unbox<absl::Status>(value) : absl::OkStatus());
    puts_.erase(put);
  }
  for (; settled_ && !puts_.empty(); puts_.pop_front())
    puts_.front().set_value(Closed("this queue is closed"));
}

}  // namespace flow
}  // namespace millrace
