#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "native/base/task.h"

namespace millrace {

// Lets the tasks of one loop use a thing one at a time, in the order that they ask. It must outlive
// them.
class Turns {
 public:
  // The next in line goes on when this goes.
  using Turn = std::shared_ptr<void>;

  Task<Turn> Take(std::string thing);

 private:
  std::map<std::string, std::deque<std::shared_ptr<AsyncEvent>>> lines_;  // The first has its turn.
};

}  // namespace millrace
