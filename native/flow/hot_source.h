#pragma once

#include <deque>
#include <future>
#include <typeindex>

#include "native/flow/launch.h"

namespace millrace::flow {

// A queue or a hub, without its type.
class HotSource final : public Subject {
 public:
  HotSource(std::shared_ptr<Driver> driver, std::string_view kind, std::type_index type)
      : Subject(std::move(driver)), kind_(kind), type_(type) {}

  std::type_index type() const { return type_; }
  std::shared_ptr<Link> Reader(const std::shared_ptr<Lifetime>& scope, Json options);
  absl::Status Put(Boxed item);

 private:
  void Obey(const Command& command, const Boxed& value) override;

  std::string_view kind_;
  std::type_index type_;
  std::deque<std::promise<absl::Status>> puts_;
};

}  // namespace millrace::flow
