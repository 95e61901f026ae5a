#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/flow/node.h"
#include "core/flow/owned.h"
#include "core/flow/plan.h"
#include "core/flow/scope.h"

namespace millrace::flow {

class Region;
class Source;

// A flow from its terminal's call until its cleanup is done. It owns the nodes, and settles
// once every source has closed and every callback has returned.
class Run final : public Owned {
 public:
  struct Counts {
    uint64_t pulled = 0;
    uint64_t pending = 0;  // Places in regions that are taken or asked for.
    uint64_t published = 0;
    uint64_t dropped = 0;
    uint64_t discarded = 0;  // On their way when an early end, a failure or a close overtook them.
    uint64_t gathered = 0;   // In chunks and windows.
    int64_t queued = 0;
    int64_t running = 0;
    int64_t most_queued = 0;
    int64_t most_running = 0;
  };

  // Claims the sources, or refuses before anything has started.
  static absl::StatusOr<Run*> Launch(MachineState& machine, Scope& scope, const Json& steps);

  Run(MachineState& machine, Scope& scope, Plan plan);
  ~Run() override;

  Json Status() const;

  // Null unless that step has a callback.
  Region* RegionAt(uint32_t step) const;

  void Cancel(const Cause& cause) override;
  void Undo() override;
  void Abandon() override;
  Slot On(const Event& event) override;

  // The rest is for its nodes.
  MachineState& machine() const { return machine_; }
  Scope& scope() const { return scope_; }
  const Limits& limits() const { return limits_; }
  bool tracing() const { return !path_.empty(); }
  const std::string& path() const { return path_; }

  // What its callbacks' scopes are cancelled with.
  Cause cause() const;

  // It has been cancelled by a scope, which will say when to close the sources.
  bool awaits_its_turn() const { return awaits_its_turn_; }

  uint64_t pulls_left() const { return limits_.pulls - pulls_; }
  void SpendPulls(uint64_t count) { pulls_ += count; }

  // For an item that has reached the terminal.
  void Publish(Item& item) {
    if (renumbers_) item.index = static_cast<double>(counts.published);
    if (tracing()) TracePublication(item);
    ++counts.published;
  }

  void NoteCallStarted() { counts.most_running = std::max(counts.most_running, ++counts.running); }
  void NoteQueued(int64_t change);
  void NoteSourceClosed();

  void SettleIfDone() {
    if (ending_) SettleIfClean();
  }

  Counts counts;

 private:
  class Sink;

  void Build();
  void AddRegion(uint32_t place, std::vector<Node*>& open);
  Node& Add(std::unique_ptr<Node> node, std::vector<Node*>& open, size_t inputs);
  void Conclude(Ending ending);
  void SettleIfClean();
  void TracePublication(const Item& item);
  void TraceFlow(std::string_view type, Json event = Json::Object());

  Scope& scope_;
  Limits limits_;
  Plan plan_;
  std::string path_;

  std::vector<std::unique_ptr<Node>> nodes_;
  size_t nodes_since_relay_ = 0;
  std::vector<Node*> by_step_;  // Which takes each step's events.
  std::vector<Source*> sources_;
  std::vector<Region*> regions_;
  Sink* sink_ = nullptr;
  bool renumbers_ = false;

  uint64_t pulls_ = 0;
  size_t sources_closed_ = 0;
  std::optional<Ending> ending_;
  bool awaits_its_turn_ = false;
  bool undoing_ = false;
  bool busy_closing_ = false;  // It must not settle while its nodes are being walked.
};

}  // namespace millrace::flow
