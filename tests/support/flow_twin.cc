// Runs flow scripts through the native driver: one as JSON on each line of standard input, with its
// outcome on a line of standard output. flow-script.mjs describes both, and is its twin.

#include <atomic>
#include <cmath>
#include <iostream>
#include <map>
#include <string>

#include "native/flow/scope.h"

namespace millrace {
namespace {

using std::chrono::milliseconds;
using Items = Flow<Json>;

milliseconds Ms(const Json& json) { return milliseconds(json.count()); }

double Digest(const Json& value) {
  double total = value.is_array() ? 0 : value.number();
  for (const Json& item : value.items()) total += Digest(item);
  return total;
}

bool Lists(const Json& list, double number) {
  return std::ranges::count(list.items(), number, &Json::number) > 0;
}

BufferOptions BufferFrom(const Json& json) {
  const std::map<std::string, Overflow> policies = {{"", Overflow::kError},
                                                    {"dropNewest", Overflow::kDropNewest},
                                                    {"dropOldest", Overflow::kDropOldest},
                                                    {"block", Overflow::kBlock}};
  BufferOptions buffer = {.overflow = policies.at(json["overflow"].text())};
  if (json["capacity"].is_number()) buffer.capacity = json["capacity"].count();
  if (json["resumeAfter"].is_number()) buffer.resume_after = Ms(json["resumeAfter"]);
  return buffer;
}

class Performance {
 public:
  explicit Performance(const Json& script)
      : script_(script),
        host_(*Host::Create({.clock = clock_, .limits = script["limits"]})),
        scope_(MakeScope()) {}

  Json Run() {
    Json outcome = Json::Object();
    {
      const Items flow = Build(script_["flow"]);
      Running<Done> running = flow.ForEach(Callback<Done>(script_["each"], /*logs=*/true),
                                           {script_["each"]["concurrent"].is_true()});
      for (const Json& action : script_["actions"].items()) Act(action.items(), running);
      while (Settle(), !running.done() && clock_->pending() > 0) Advance(1000);
      outcome.Add("ended", running.done());
      running.RequestClose();
      const absl::Status status = running.Wait().status();
      outcome.Add("error", status.ok() ? Json() : Json(ErrorCode(status)));
      outcome.Add("cleanupErrors", running.cleanup_errors().size());
      outcome.Add("status", running.status());
    }
    host_->Close().IgnoreError();
    Settle();
    outcome.Add("log", log_);

    Json closes = Json::Array();
    for (const int count : closes_) closes.Push(count);
    outcome.Add("closes", closes);
    outcome.Add("steps", steps_.load());
    outcome.Add("mostMarked", most_marked_);
    outcome.Add("timers", clock_->pending());
    outcome.Add("census", *host_->Census());
    return outcome;
  }

 private:
  OwnedScope MakeScope() const {
    ScopeOptions options;
    if (script_["concurrency"].is_number()) options.concurrency = script_["concurrency"].count();
    if (script_["timeout"].is_number()) options.timeout = Ms(script_["timeout"]);
    return *host_->Child(options);
  }

  void Settle() const { host_->AwaitIdle(); }
  void Advance(double ms) const {
    clock_->Advance(ms, [this] { Settle(); });
  }

  void Log(const Json& entry) {
    Json line = Json::Array();
    line.Push(clock_->Now());
    line.Push(entry);
    log_.Push(std::move(line));
  }

  void Act(const std::vector<Json>& action, const Running<Done>& running) {
    Settle();
    const std::string& verb = action[0].text();
    if (verb == "wait") return Advance(action[1].number());
    if (verb == "close") return running.RequestClose();
    if (verb == "closeScope") return scope_.RequestClose();
    if (verb == "state") return Log(running.status()["state"]);
    const std::string& name = action[1].text();
    const auto queue = queues_.find(name);
    const Provider<Json>& provider =
        queue != queues_.end() ? static_cast<const Provider<Json>&>(queue->second) : hubs_.at(name);
    if (verb == "end") provider.End();
    if (verb == "fail") provider.Fail(WithCode("SCRIPTED", ""));
    for (const Json& value : std::span(action).subspan(2)) {
      if (queue == queues_.end()) hubs_.at(name).Publish(value);
      const bool refused = queue != queues_.end() && !queue->second.Offer(value);
      Settle();
      if (refused) Log("refused");
    }
  }

  // Counts a pull or a call, and gives the fault that is to be injected there.
  std::string Step() {
    const bool here = script_["inject"]["at"].number() == steps_++;
    const std::string& kind = script_["inject"]["kind"].text();
    if (here && kind == "cancel") scope_.RequestClose();
    return here ? kind : "";
  }

  // Calls `answer` after the delay that `spec` has for this index, or never if it hangs. `stop`
  // calls it sooner.
  void Later(const Json& spec, uint64_t index, bool hangs, const std::stop_token& stop,
             const std::function<void()>& answer) {
    const std::vector<Json>& delays = spec["delays"].items();
    const double ms = delays.empty() ? 0 : delays[index % delays.size()].number();
    if (ms == 0 && !hangs) return answer();
    const Clock::TimerId timer = hangs ? 0 : clock_->SetTimeout(answer, ms);
    if (spec["deaf"].is_true()) return held_.push_back(answer);
    watchers_.emplace_back(stop, [this, timer, answer] {
      clock_->ClearTimeout(timer);
      answer();
    });
  }

  template <typename Result>
  static Result ResultOf(const Json& spec, double number) {
    if constexpr (std::same_as<Result, Json>) {
      return number + static_cast<double>(spec["add"].count());
    } else if constexpr (std::same_as<Result, Verdict>) {
      return Lists(spec["undecided"], number)
                 ? Verdict::Undecided()
                 : Verdict(std::fmod(number, spec["mod"].number()) != 0);
    } else {
      return {};
    }
  }

  template <typename Result>
  std::function<void(const Json&, const Context&, Reply<Result>)> Callback(const Json& spec,
                                                                           bool logs = false) {
    return
        [this, &spec, logs](const Json& value, const Context& context, const Reply<Result>& reply) {
          if (logs) Log(value);
          const std::string fault = Step();
          const double number =
              spec["index"].is_true() ? static_cast<double>(context.index()) : Digest(value);
          marked_ += spec["concurrent"].is_true();
          most_marked_ = std::max(most_marked_, marked_.load());
          Later(spec, context.index(), fault == "timeout" || Lists(spec["hangs"], number),
                context.stop_token(),
                [this, &spec, fault, number, reply, answered = std::make_shared<bool>()] {
                  if (std::exchange(*answered, true)) return;
                  marked_ -= spec["concurrent"].is_true();
                  if (fault == "error" || Lists(spec["throws"], number))
                    return reply(WithCode("SCRIPTED", ""));
                  Lists(spec["expects"], number) ? reply(ExpectedError(""))
                                                 : reply(ResultOf<Result>(spec, number));
                });
        };
  }

  Items Pulled(const Json& values, const Json& spec) {
    const size_t place = closes_.size();
    closes_.push_back(0);
    std::stop_source stop;
    const auto pull = [this, &values, &spec, stop,
                       next = size_t{0}](const Emit<Json>& emit) mutable {
      const std::string fault = Step();
      const size_t index = next++;
      const auto answered = std::make_shared<std::atomic<bool>>(false);
      Later(spec, index, fault == "timeout", stop.get_token(),
            [&values, &spec, fault, index, emit, answered] {
              if (answered->exchange(true)) return;
              const bool done = index == values.items().size();
              if (fault == "error" || (done && spec["fails"].is_true()))
                return emit.Fail(WithCode("SCRIPTED", ""));
              done ? emit.End() : void(emit(values.items()[index]));
            });
    };
    return scope_.FromPull<Json>(pull, [this, place, &spec, stop]() mutable {
      ++closes_[place];
      stop.request_stop();
      return spec["badClose"].is_true() ? WithCode("CLEANUP", "") : absl::OkStatus();
    });
  }

  Items Source(const std::string& kind, const Json& first, const Json& second) {
    if (kind == "from") return Pulled(first, second);
    if (kind == "timer")
      return scope_.TimerStream(Ms(first), second.count()).Map([](uint64_t tick) {
        return Json(tick);
      });
    if (kind == "queue")
      return queues_.emplace(first.text(), *scope_.MakeQueue<Json>(BufferFrom(second)))
          .first->second.Read();
    return hubs_.try_emplace(first.text(), *scope_.MakeHub<Json>())
        .first->second.Read(BufferFrom(second));
  }

  Items Stage(const Items& flow, const std::string& kind, const Json& first, const Json& second) {
    const auto lists = [](const Flow<std::vector<Json>>& chunks) {
      return chunks.Map([](const std::vector<Json>& members) {
        Json list = Json::Array();
        for (const Json& member : members) list.Push(member);
        return list;
      });
    };
    const CallbackOptions options = {first["concurrent"].is_true()};
    if (kind == "map") return flow.MapAsync<Json>(Callback<Json>(first), options);
    if (kind == "filter") return flow.Filter(Callback<Verdict>(first), options);
    if (kind == "recover")
      return flow.Recover([&first](const absl::Status&) {
        return Recovery<Json>{first.is_null() ? std::nullopt : std::optional(first)};
      });
    if (kind == "take") return flow.Take(first.count());
    if (kind == "drop") return flow.Drop(first.count());
    if (kind == "chunk") return lists(flow.Chunk(first.count()));
    if (kind == "window") return lists(flow.Window(first.count(), second.count()));
    if (kind == "chunkBy") return lists(flow.ChunkBy(Callback<Verdict>(first)));
    if (kind == "timeout") return flow.Timeout(Ms(first));
    if (kind == "debounce") return flow.Debounce(Ms(first));
    if (kind == "throttle") return flow.Throttle(Ms(first), second["trailing"].is_true());
    if (kind == "switchMap") return flow.SwitchMap<Json>(Callback<Json>(first));
    if (kind == "latest") return flow.Latest();
    if (kind == "tag")
      return flow.Map(
          [&first](const Json& value) { return Json((10 * Digest(value)) + first.number()); });
    std::vector<Items> others;
    for (const Json& chain : first.items()) others.push_back(Build(chain));
    return flow.Merge(others);
  }

  Items Build(const Json& chain) {
    static const Json kNone;
    std::optional<Items> flow;
    for (const Json& step : chain.items()) {
      const auto part = [&](size_t index) -> const Json& {
        return index < step.items().size() ? step.items()[index] : kNone;
      };
      flow = flow ? Stage(*flow, part(0).text(), part(1), part(2))
                  : Source(part(0).text(), part(1), part(2));
    }
    return *flow;
  }

  const Json& script_;
  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  std::unique_ptr<Host> host_;
  OwnedScope scope_;
  std::map<std::string, Queue<Json>> queues_;
  std::map<std::string, Hub<Json>> hubs_;

  // The host's thread has these, but while it is idle.
  Json log_ = Json::Array();
  std::deque<int> closes_;
  std::atomic<int> steps_ = 0;
  std::atomic<int> marked_ = 0;
  int most_marked_ = 0;
  std::deque<std::stop_callback<std::function<void()>>> watchers_;
  std::vector<std::function<void()>> held_;
};

}  // namespace
}  // namespace millrace

int main() {  // NOLINT(bugprone-exception-escape): a test should end there.
  for (std::string line; std::getline(std::cin, line);) {
    const millrace::Json script = *millrace::Json::Parse(line);
    std::cout << millrace::Performance(script).Run().Write() << '\n';
  }
}
