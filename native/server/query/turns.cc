#include "native/server/query/turns.h"

#include <utility>

namespace millrace {

Task<Turns::Turn> Turns::Take(std::string thing) {
  const auto line = lines_.try_emplace(std::move(thing)).first;
  const auto called = line->second.emplace_back(std::make_shared<AsyncEvent>());
  while (line->second.front() != called) co_await called->Wait();
  co_return Turn(nullptr, [this, line](void* /*nothing*/) {
    line->second.pop_front();
    line->second.empty() ? void(lines_.erase(line)) : line->second.front()->Notify();
  });
}

}  // namespace millrace
