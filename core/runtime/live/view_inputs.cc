#include "core/runtime/live/view_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/text/text.h"

namespace millrace::runtime {

using Timing = LivePlan::Input::Timing;

ViewInputs::ViewInputs(LiveContext& context, Dataflow& dataflow,
                       std::span<const StreamSpecPtr> streams, std::function<void()> stepped)
    : context_(context), dataflow_(dataflow), stepped_(std::move(stepped)) {
  for (const StreamSpecPtr& spec : streams) {
    const LivePlan::Input& plan = context.plan.inputs[inputs_.size()];
    Input& input = inputs_.emplace_back(spec, &plan, EventClock(spec->NewAgreedTime()));
    if (plan.timing != Timing::kOrder) continue;
    const NamedColumns fields = FieldsOf(spec->schema());
    NamedColumns held;
    for (const uint32_t column : plan.columns) held.push_back(fields[column]);
    input.buffer.emplace(std::move(held), plan.columns);
  }
}

std::span<const double> ViewInputs::TimesOf(const Input& input, const Batch& batch,
                                            const Mask& rows) {
  const Vector times = batch.column(*input.plan->time_column);
  if (times.is_float() && rows.Count() == batch.size) return {times.numbers, batch.size};
  converted_.assign(batch.size, kMissing);
  (rows & times.Present(batch.size)).ForEach([&](size_t row) {
    converted_[row] =
        times.is_float() ? times.numbers[row] : static_cast<double>(times.integers[row]);
    if (times.is_float() || std::abs(converted_[row]) <= kMaxTime) return;
    context_.evaluation.fault.Update(
        Unsupported("the time ", Quoted(input.spec->schema().names()[*input.plan->time_column]),
                    " is past 2^53, and so is not in milliseconds; declare it a date"));
  });
  return converted_;
}

// After all have been silent, as when a network was down, each has its time again to come back.
void ViewInputs::Hear(Input& input, double arrival) {
  const auto is_sending = [](const Input& each) {
    return each.has_watermark() && each.state == State::kSending;
  };
  if (input.has_watermark() && std::ranges::none_of(inputs_, is_sending)) {
    for (Input& other : inputs_) {
      if (other.state != State::kSilent) continue;
      other.state = State::kSending;
      other.heard_at = arrival;
    }
  }
  input.state = State::kSending;
  input.heard_at = arrival;
}

// The watermark is brought up to date before any row that it could make late.
void ViewInputs::Add(uint32_t table, const Batch& batch, const Mask& rows, double arrival) {
  Input& input = inputs_[table];
  context_.clock = std::max(context_.clock, arrival);
  if (input.plan->timing == Timing::kNone) {
    dataflow_.Push(table, batch, rows);
    return stepped_();
  }
  Hear(input, arrival);
  times_ = TimesOf(input, batch, rows);
  std::array<double, kBatchRows> reached;  // NOLINT(*-member-init): Observe() fills it.
  input.clock.Observe(times_, arrival, input.spec->Horizon(*input.plan->time_column, arrival),
                      reached.data());
  const double slack =
      std::min(input.has_watermark() ? input.spec->lateness : kInfinity, input.plan->shortest_span);
  size_t begin = 0;
  for (size_t row = 1; row < batch.size && has_begun_; ++row) {
    const double time = reached[row - 1];
    if (time < input.time || (times_[row] < time - slack && time != input.time))
      PassOn(table, batch, rows, std::exchange(begin, row), row, time);
  }
  PassOn(table, batch, rows, begin, batch.size, reached[batch.size - 1]);
  if (!input.buffer) context_.streams[table].settled = input.clock.settled();
}

// `time` is the stream's after those rows.
void ViewInputs::PassOn(uint32_t table, Batch batch, const Mask& rows, size_t begin, size_t end,
                        double time) {
  Input& input = inputs_[table];
  const Mask run =
      end - begin == batch.size ? rows : Mask::All(end - begin);  // Only kept rows have gaps.
  batch = {batch.columns, batch.offset + begin, end - begin, batch.ordinal + begin};
  if (input.buffer) {
    const std::span<const double> times = times_.subspan(begin, batch.size);
    const Mask late = run & Compare(Comparison::kLess, times, watermark_);
    context_.left_out.late += late.Count();
    input.buffer->Add(batch, run ^ late, times);
  } else {
    context_.streams[table].newest = input.time;
    dataflow_.Push(table, batch, run);
  }
  input.time = time;
  has_begun_&& input.has_watermark() ? Advance() : stepped_();
}

void ViewInputs::Begin(std::span<const double> heard_at) {
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].heard_at = heard_at[i];
  context_.left_out.late = 0;
  has_begun_ = true;
  Advance();
}

// A stream's time can be taken back. The watermark then follows, unless rows have been released.
void ViewInputs::Advance() {
  double slowest = kInfinity;
  double newest = -kInfinity;
  bool has_released = false;
  for (const Input& input : inputs_) {
    if (!input.has_watermark()) continue;
    if (input.state == State::kSending)
      slowest = std::min(slowest, input.time - input.spec->lateness);
    newest = std::max(newest,
                      input.state == State::kEnded ? input.clock.newest() : input.clock.presumed());
    has_released |= input.buffer && input.buffer->last_released() > -kInfinity;
  }
  const bool is_quiet = slowest == kInfinity;
  const double target =
      std::max(is_quiet ? newest : slowest, has_released ? watermark_ : -kInfinity);
  const double end = is_quiet && target > -kInfinity ? std::nextafter(target, kInfinity) : target;
  double step = -kInfinity;
  do {
    step = end;
    for (const Input& input : inputs_) {
      if (input.buffer) step = std::min(step, input.buffer->StepEnd());
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!inputs_[i].buffer) continue;
      context_.streams[i].released = inputs_[i].buffer->Release(step);
    }
    dataflow_.Advance(watermark_ = std::min(step, target));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      LiveContext::Stream& stream = context_.streams[i];
      if (inputs_[i].buffer) stream.newest = stream.settled = inputs_[i].buffer->last_released();
    }
    stepped_();
  } while (step < end && context_.evaluation.fault.ok());
}

double ViewInputs::NextTick(uint32_t table) const {
  const Input& input = inputs_[table];
  return input.has_watermark() && input.state == State::kSending
             ? input.heard_at + input.spec->lateness
             : kInfinity;
}

bool ViewInputs::Tick(uint32_t table, double now) {
  if (now < NextTick(table)) return false;
  inputs_[table].state = State::kSilent;
  Advance();
  return true;
}

void ViewInputs::End(uint32_t table) {
  inputs_[table].state = State::kEnded;
  if (inputs_[table].has_watermark()) Advance();
}

void ViewInputs::ShowTime() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    context_.streams[i].newest =
        input.buffer ? input.buffer->last_released() : input.clock.presumed();
  }
}

uint64_t ViewInputs::pending() const {
  uint64_t rows = 0;
  for (const Input& input : inputs_) rows += input.buffer ? input.buffer->size() : 0;
  return rows;
}

uint64_t ViewInputs::MemoryBytes() const {
  uint64_t bytes = 0;
  for (const Input& input : inputs_) bytes += input.buffer ? input.buffer->MemoryBytes() : 0;
  return bytes;
}

void ViewInputs::Save(WireWriter& out) const {
  out.Put(watermark_);
  out.Put(context_.clock);
  for (const Input& input : inputs_) {
    out.Put(input.plan->timing);
    if (input.plan->timing == Timing::kNone) continue;
    out.PutText(input.spec->schema().names()[*input.plan->time_column]);
    out.Put(input.state);
    out.Put(input.heard_at);
    input.clock.Save(out);
    if (input.buffer) input.buffer->Save(out);
  }
}

void ViewInputs::Load(WireReader& in) {
  has_begun_ = true;
  watermark_ = in.Get<double>();
  context_.clock = in.Get<double>();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    in.Require(in.Get<Timing>() == input.plan->timing);
    if (input.plan->timing == Timing::kNone) continue;
    in.Require(in.GetText() == input.spec->schema().names()[*input.plan->time_column]);
    input.state = in.Get<State>();
    input.heard_at = in.Get<double>();
    input.clock.Load(in);
    input.time = input.clock.time();
    if (input.buffer) input.buffer->Load(in);
    context_.streams[i].newest = input.buffer ? input.buffer->last_released() : input.time;
    context_.streams[i].settled =
        input.buffer ? input.buffer->last_released() : input.clock.settled();
  }
}

}  // namespace millrace::runtime
