#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/execution/live/gathered_rows.h"
#include "core/planner/live/live_planner.h"
#include "core/planner/optimizer/part_planning.h"
#include "core/runtime/live/shipped_rows.h"
#include "core/runtime/live/view_inputs.h"
#include "core/runtime/share.h"

namespace millrace::runtime {

// A view or the query of a stream, as it is planned for its streams' present columns.
class View {
 public:
  struct Stream {
    StreamSpecPtr spec;
    const KeyedTable* keyed = nullptr;
  };

  // What one of its streams had before the view began.
  struct Past {
    std::shared_ptr<const KeptRows> kept;  // It may be null.
    bool lacks_rows = false;
    bool has_ended = false;
    double heard_at = 0;
  };

  struct Reading {
    QueryPlan plan;  // Of no use if it is to be run again.
    std::vector<Snapshot> tables;
    ResultInfo info;
    std::string share;
  };

  // Is given the rows of a stream from a query, which have the columns of `plan().reading`.
  using Output = std::function<void(RecordBatch)>;

  // With an `output` it is the query of a stream.
  static absl::StatusOr<std::unique_ptr<View>> Create(ViewSpec spec, std::vector<Stream> streams,
                                                      Output output);

  // One of these two comes first. Restore() says whether it can go on from what Save() gave, which
  // may have been planned for earlier columns. If not, it is of no more use.
  void Begin(std::span<const Past> pasts, double now);
  bool Restore(std::string_view saved);
  std::string Save() const;

  // For the successor of one that is undecided.
  std::vector<Past> TakeHeldRows(double now);

  // Whether it does all that `later` would.
  bool Suits(const View& later) const;

  void Add(uint32_t table, const Batch& batch, double arrival);

  // As those of ViewInputs.
  bool Tick(uint32_t table, double now);
  double NextTick(uint32_t table) const;
  void End(uint32_t table);

  // One that is to merge shares must be new.
  absl::StatusOr<Reading> Read(double now, const Sharing* sharing = nullptr);

  // Of the tables of a reading.
  std::vector<Placement> Placements() const;

  const LivePlan& plan() const { return plan_; }
  std::vector<uint32_t> ColumnsNeeded(uint32_t table) const;
  bool NeedsKeptRows(uint32_t table) const;

  // Whether it reads one stream, and neither ticks nor keyed rows bear on what it makes of that.
  bool DependsOnRowsAlone() const;

  // Once it is set, its results are not to be used.
  const absl::Status& fault() const { return context_.evaluation.fault; }
  const LeftOutRows& left_out() const { return context_.left_out; }
  uint64_t MemoryBytes() const;

 private:
  // Where a stream's rows begin, if some from before the view are lacking.
  struct Gap {
    bool exists = false;
    double end = kMissing;  // Until a row has come.
  };

  struct Progress {
    double watermark = -kInfinity;
    uint64_t pending = 0;
    uint64_t memory_bytes = 0;
  };

  View(ViewSpec spec, std::vector<Stream> streams, LivePlan plan, Output output);

  static sql::Catalog CatalogOf(std::span<const Stream> streams);
  bool is_kept_up() const { return plan_.mode == LivePlan::Mode::kKeptUp; }
  Progress Observe();
  std::string TakeShare(const Progress& progress);
  absl::StatusOr<Progress> MergeShares(std::span<const Share> shares);
  void Take(uint32_t table, const Batch& batch, const Mask& rows, double arrival);
  void CloseGap(uint32_t table, const Batch& batch, const Mask& rows, double arrival);
  void DescribeCoverage(const LiveReading& reading, ResultInfo& info) const;

  ViewSpec spec_;
  std::vector<Stream> streams_;
  LivePlan plan_;
  LiveContext context_;
  Output output_;
  std::optional<GatheredRows> emitted_;
  std::optional<Dataflow> dataflow_;  // These two, if it is kept up.
  std::optional<ViewInputs> inputs_;
  std::vector<GatheredRows> held_;  // If it is undecided: every row of each stream.
  std::vector<Gap> gaps_;
};

}  // namespace millrace::runtime
