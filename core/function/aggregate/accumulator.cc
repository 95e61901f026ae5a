#include "core/function/aggregate/accumulator.h"

#include <array>
#include <vector>

#include "core/function/aggregate/states.h"

namespace millrace {
namespace {

void Push(double value, Column& out) { out.numbers.push_back(value); }

void Push(const Scalar& value, Column& out) {
  if (out.is_string()) {
    out.PushString(value.text);
  } else {
    Push(value.number, out);
  }
}

// Group 0 for every row. A const array would be stored in the module.
const uint32_t* OnlyGroup() {
  static std::array<uint32_t, kBatchRows> zeros;
  return zeros.data();
}

// One state for each group.
template <typename State>
class StateArray final : public Accumulator {
 public:
  bool has_small_states() const override { return Plain<State>; }

  void Resize(size_t groups) override {
    if (groups <= states_.size()) return;
    if constexpr (!Plain<State>) heap_bytes_ += (groups - states_.size()) * State().HeapBytes();
    states_.resize(groups);
  }

  void Add(const AggregateInput& input, const Mask& rows, const uint32_t* groups) override {
    if constexpr (requires(State state) { state.AddRows(input, rows); }) {
      if (groups == nullptr) return states_.front().AddRows(input, rows);
    }
    if constexpr (requires(State state) { state.Add(input, 0); }) {
      // Locals, so that stores to a state do not force these to be loaded again.
      const AggregateInput in = input;  // NOLINT(performance-unnecessary-copy-initialization)
      State* const states = states_.data();
      const uint32_t* const group_of = groups != nullptr ? groups : OnlyGroup();
      size_t grown = 0;
      rows.ForEach<(sizeof(State) <= sizeof(SumAndRowCountState) && Plain<State> ? 8 : 1)>(
          [&](size_t row) {
            State& state = states[group_of[row]];
            grown += Growth(state, [&] { state.Add(in, row); });
          });
      heap_bytes_ += grown;
    }
  }

  void Merge(const Accumulator& other, std::span<const uint32_t> targets) override {
    const std::vector<State>& sources = static_cast<const StateArray&>(other).states_;
    for (size_t i = 0; i < targets.size(); ++i) {
      State& state = states_[targets[i]];
      heap_bytes_ += Growth(state, [&] { state.Merge(sources[i]); });
    }
  }

  void Read(const Reading& reading, Column& out) const override {
    for (const State& state : states_) Push(state.Read(reading), out);
  }

  size_t MemoryBytes() const override {
    return sizeof(*this) + (states_.capacity() * sizeof(State)) + heap_bytes_;
  }

  void Save(WireWriter& out) const override {
    if constexpr (Plain<State>) {
      out.PutArray<State>(states_);
    } else {
      for (const State& state : states_) state.Save(out);
    }
  }

  void Load(WireReader& in, size_t groups) override {
    if constexpr (Plain<State>) {
      states_ = in.GetArray<State>(groups);
    } else {
      while (states_.size() < groups && in.ok()) {
        states_.emplace_back().Load(in);
        heap_bytes_ += states_.back().HeapBytes();
      }
    }
  }

 private:
  // Runs `change`, and returns the bytes it added. Shrinking wraps, and so cancels.
  template <typename Change>
  static size_t Growth(const State& state, Change change) {
    if constexpr (Plain<State>) {
      change();
      return 0;
    } else {
      const size_t before = state.HeapBytes();
      change();
      return state.HeapBytes() - before;
    }
  }

  std::vector<State> states_;
  size_t heap_bytes_ = 0;
};

template <typename State>
std::unique_ptr<Accumulator> Make() {
  return std::make_unique<StateArray<State>>();
}

}  // namespace

std::unique_ptr<Accumulator> Accumulator::Create(StateKind kind, bool keyed) {
  using enum StateKind;
  switch (kind) {
    case kRowCount: return Make<CountState<kRowCount>>();
    case kPresentCount: return Make<CountState<kPresentCount>>();
    case kTrueCount: return Make<CountState<kTrueCount>>();
    case kSum: return keyed ? Make<SumState>() : Make<LaneSumState>();
    case kSumAndRowCount: return Make<SumAndRowCountState>();
    case kBounds: return Make<BoundsState>();
    case kStringBounds: return Make<StringBoundsState>();
    case kMoments: return Make<MomentsState>();
    case kFirst: return Make<EndState<false>>();
    case kLast: return Make<EndState<true>>();
    case kDistinctValues: return Make<DistinctValuesState>();
    case kDistinctSketch: return Make<DistinctSketchState>();
    case kQuantileSketch: break;
  }
  return Make<QuantileSketchState>();
}

}  // namespace millrace
