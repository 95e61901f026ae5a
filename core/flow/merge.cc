#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "core/flow/barriers.h"
#include "core/flow/run.h"

namespace millrace::flow {
namespace {

// Results that come in one turn, with no delivery between them, are a tie. To find those, a
// result waits while an earlier input may still answer in this turn.
class Merge final : public Node {
 public:
  Merge(Run& run, uint32_t place) : Node(run, place) {}

  void Request() override {
    wanted_ = true;
    if (!std::exchange(started_, true)) {
      unasked_.resize(inputs_.size());
      std::iota(unasked_.begin(), unasked_.end(), 0);
    }
    for (const size_t input : unasked_) {
      asked_.insert(input);
      inputs_[input]->Request();
    }
    unasked_.clear();
    Wake();
  }

  bool Confirm(const Command& /*wake*/) override {
    waking_ = false;
    if (closed_) return false;
    if (results_.empty()) {
      End({});
    } else if (MayBeTied(results_.front()) && ++looks_ < kMostLooks) {
      Wake();
    } else {
      Deliver();
    }
    return false;
  }

  size_t buffered() const override { return results_.size(); }

 private:
  // Bounds the wait for an input that is busy and gives nothing.
  static constexpr int kMostLooks = 64;

  struct Result {
    auto order() const { return std::tuple(turn, deliveries, input); }

    uint64_t turn;
    uint64_t deliveries;
    size_t input;
    Item item;
    Ending ending;  // Instead, if it is not a normal one.
  };

  void Receive(size_t input, Item&& item) override { Note(input, std::move(item), {}); }

  void Finish(size_t input, Ending&& ending) override {
    if (!ending.normal()) return Note(input, {}, std::move(ending));
    asked_.erase(input);
    Wake();
  }

  void Note(size_t input, Item&& item, Ending ending) {
    asked_.erase(input);
    if (!ending.normal()) {
      CloseInputs();
      asked_.clear();
      unasked_.clear();
      failed_ = true;
    }
    Result result = {machine_.turn(), deliveries_, input, std::move(item), std::move(ending)};
    const auto place = failed_
                           ? results_.end()
                           : std::ranges::upper_bound(results_, result.order(), {}, &Result::order);
    results_.insert(place, std::move(result));
    Wake();
  }

  void Wake() {
    const bool answerable = !results_.empty() || asked_.empty();
    if (wanted_ && answerable && !std::exchange(waking_, true)) Post(Op::kWake);
  }

  bool MayBeTied(const Result& result) const {
    return !machine_.idle() && result.turn == machine_.turn() && result.deliveries == deliveries_ &&
           !asked_.empty() && *asked_.begin() < result.input;
  }

  void Deliver() {
    Result result = std::move(results_.front());
    results_.pop_front();
    wanted_ = false;
    looks_ = 0;
    ++deliveries_;
    if (!result.ending.normal()) return End(std::move(result.ending));
    if (!failed_) unasked_.push_back(result.input);
    Emit(std::move(result.item));
  }

  void OnClose() override {
    for (const Result& result : results_) run_.counts.discarded += result.ending.normal();
    results_.clear();
  }

  std::vector<size_t> unasked_;
  std::set<size_t> asked_;
  std::deque<Result> results_;
  uint64_t deliveries_ = 0;
  int looks_ = 0;
  bool started_ = false;
  bool wanted_ = false;
  bool waking_ = false;
  bool failed_ = false;
};

}  // namespace

std::unique_ptr<Node> CreateMerge(Run& run, uint32_t place) {
  return std::make_unique<Merge>(run, place);
}

}  // namespace millrace::flow
