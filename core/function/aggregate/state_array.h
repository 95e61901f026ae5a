// Makes an Accumulator of the state of one group. A state has
//
//   Add(input, row)     or, to take a batch at once, AddRows(input, rows), or both
//   Prefetch(input, row)  if it likes, before the rows of a batch are added
//   Merge(other)
//   Read(finalizer)     giving a double or a Scalar; or Read(finalizer, column), which appends
//
// and, unless it is plain bytes with no padding, Save(out), Load(in, version) and HeapBytes(). It
// skips missing values, and must not depend on how its rows were cut into batches.

#pragma once

#include <memory>
#include <vector>

#include "core/function/aggregate/accumulator.h"
#include "core/planner/binder.h"

namespace millrace {

// Group 0 for every row of a batch.
const uint32_t* OnlyGroup();

// Requires the first argument to be a number, date, integer or condition.
absl::Status RequireNumbers(const Binder& binder, const ParsedExpression& call,
                            BoundAggregate& bound);

// Moves the second argument into the finalizer.
absl::Status TakeQuantile(const Binder& binder, const ParsedExpression& call,
                          BoundAggregate& bound);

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
      if (groups == nullptr) {
        State& state = states_.front();
        heap_bytes_ += Growth(state, [&] { state.AddRows(input, rows); });
        return;
      }
    }
    if constexpr (requires(State state) { state.Add(input, 0); }) {
      // Locals, so that stores to a state do not force these to be loaded again.
      const AggregateInput in = input;  // NOLINT(performance-unnecessary-copy-initialization)
      State* const states = states_.data();
      const uint32_t* const group_of = groups != nullptr ? groups : OnlyGroup();
      if constexpr (requires(State state) { state.Prefetch(input, 0); })
        rows.ForEach([&](size_t row) { states[group_of[row]].Prefetch(in, row); });
      size_t grown = 0;
      rows.ForEach<(sizeof(State) <= 3 * sizeof(double) && Plain<State> ? 8 : 1)>([&](size_t row) {
        State& state = states[group_of[row]];
        grown += Growth(state, [&] { state.Add(in, row); });
      });
      heap_bytes_ += grown;
    }
  }

  void Merge(const Accumulator& other, std::span<const uint32_t> targets) override {
    const std::vector<State>& sources = static_cast<const StateArray&>(other).states_;
    for (size_t i = 0; i < targets.size(); ++i) {
      if (targets[i] == kNowhere) continue;
      State& state = states_[targets[i]];
      heap_bytes_ += Growth(state, [&] { state.Merge(sources[i]); });
    }
  }

  void Read(const Finalizer& finalizer, Column& out) const override {
    for (const State& state : states_) ReadState(state, finalizer, out);
  }

  void AddRow(const AggregateInput& input, size_t row, uint32_t group) override {
    if constexpr (requires(State state) { state.Add(input, row); })
      heap_bytes_ += Growth(states_[group], [&] { states_[group].Add(input, row); });
  }

  void MergeGroup(uint32_t from, uint32_t to) override {
    heap_bytes_ += Growth(states_[to], [&] { states_[to].Merge(states_[from]); });
  }

  void ReadGroup(const Finalizer& finalizer, uint32_t group, Column& out) const override {
    ReadState(states_[group], finalizer, out);
  }

  void ClearGroup(uint32_t group) override {
    heap_bytes_ += Growth(states_[group], [&] { states_[group] = State(); });
  }

  size_t MemoryBytes() const override {
    return sizeof(*this) + (states_.capacity() * sizeof(State)) + heap_bytes_;
  }

  void Save(std::span<const uint32_t> chosen, WireWriter& out) const override {
    if constexpr (Plain<State>) {
      char* next = out.Extend(chosen.size() * sizeof(State));
      for (const uint32_t group : chosen)
        std::memcpy(std::exchange(next, next + sizeof(State)), &states_[group], sizeof(State));
    } else {
      for (const uint32_t group : chosen) states_[group].Save(out);
    }
  }

  void Load(WireReader& in, size_t groups, [[maybe_unused]] uint8_t version) override {
    if constexpr (Plain<State> && !requires(State state) { state.Load(in, version); }) {
      states_ = in.GetArray<State>(groups);
    } else {
      while (states_.size() < groups && in.ok()) {
        states_.emplace_back().Load(in, version);
        if constexpr (!Plain<State>) heap_bytes_ += states_.back().HeapBytes();
      }
    }
  }

 private:
  static void ReadState(const State& state, const Finalizer& finalizer, Column& out) {
    if constexpr (requires { state.Read(finalizer, out); }) {
      state.Read(finalizer, out);
    } else if constexpr (std::is_same_v<decltype(state.Read(finalizer)), double>) {
      out.numbers.push_back(state.Read(finalizer));
    } else {
      out.Push(state.Read(finalizer));
    }
  }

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

// For StateType::create.
template <typename State>
std::unique_ptr<Accumulator> Accumulate(bool /*keyed*/) {
  return std::make_unique<StateArray<State>>();
}

// For a state that wraps a sketch.
template <typename Sketch>
struct SketchState {
  void Merge(const SketchState& other) { sketch.Merge(other.sketch); }
  size_t HeapBytes() const { return sketch.HeapBytes(); }
  void Save(WireWriter& out) const { sketch.Save(out); }
  void Load(WireReader& in, uint8_t /*version*/) { sketch = Sketch::Load(in); }

  Sketch sketch;
};

}  // namespace millrace
