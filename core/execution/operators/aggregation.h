#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/options.h"
#include "core/execution/operators/aggregate_hash_table.h"
#include "core/execution/operators/direct_groups.h"
#include "core/execution/operators/group_finder.h"
#include "core/execution/operators/result.h"
#include "core/execution/operators/sort.h"
#include "core/function/aggregate/aggregate_call.h"

namespace millrace {

// What to compute: the `by`, `agg` and `params` of a query or window.
struct AggregationSpec {
  static AggregationSpec Read(Options& options);

  std::vector<NamedText> keys;
  std::vector<NamedText> aggregates;
  Json parameters;

  // Orders first() and last() where they name no order.
  std::optional<size_t> time_column;

  // A window allows rate() and refuses countDistinct(). Without a time column it
  // orders by arrival time.
  bool for_window = false;
};

// Which groups to give, in what order: `having`, `sort` and `limit`.
struct ShapeSpec {
  static ShapeSpec Read(Options& options);

  std::optional<std::string> having;
  std::vector<std::string> sort;
  uint64_t limit = kNoLimit;

  // Starts each row with its slice's time, under this name.
  bool series = false;
  std::string time_name = "t";
};

// Merged groups, ready to be read.
struct Totals {
  const AggregateHashTable* groups = nullptr;
  double slice_start = kMissing;
  double seconds_covered = kMissing;
};

// Keys and aggregates, checked and ready to run: folds rows into AggregateHashTable, and
// turns merged AggregateHashTable into a result. It holds no totals of its own.
class Aggregation {
 public:
  // A checked ShapeSpec. It must not outlive the Environment that it was made in.
  struct Shape {
    Schema schema;
    std::vector<size_t> slots;  // Of each column of the result.
    ExprPtr having;
    std::vector<SortKey> order;
    uint64_t limit = kNoLimit;
  };

  // `schema` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Aggregation>> Create(const AggregationSpec& spec,
                                                             const Schema& schema);

  // For a query, `having` may bring in more aggregates, so this must come before
  // MakeGroups(). For a window it may come at any time.
  absl::StatusOr<Shape> MakeShape(const ShapeSpec& spec, Environment& environment);

  AggregateHashTable MakeGroups() const { return {kinds_, keyed()}; }
  std::unique_ptr<DirectGroups> MakeDirectGroups() const {
    return keys_.size() == 1 ? DirectGroups::Create(kinds_) : nullptr;
  }

  bool keyed() const { return !keys_.empty(); }

  // Evaluates keys and arguments, for any number of calls of Fold().
  void SetBatch(const Batch& batch, double arrival_time);

  // Must be called before Fold() is given another AggregateHashTable than last time.
  void ChangeGroups() { finder_.Forget(); }

  // Returns how many of `rows` were left out because `admit` refused their group.
  size_t Fold(Mask rows, AggregateHashTable& groups, GroupFinder::Admit admit);

  // Returns false, and adds nothing, if `groups` cannot take the batch.
  bool Fold(const Mask& rows, DirectGroups& groups);

  absl::StatusOr<Result> Finish(std::span<const Totals> totals, const Shape& shape);

  Environment& environment() { return environment_; }

 private:
  // One state for each group, with what feeds it.
  struct Measure {
    AggregateCall call;
    DictionaryCache<uint64_t> label_hashes;
    AggregateInput input;
  };

  // A column of the frame in which a result is worked out. It is a key, a figure
  // read from a measure, or an expression over earlier slots.
  struct Slot {
    Type type;
    std::string name;         // Of a key or an aggregate; empty for a figure.
    std::string fingerprint;  // Of a figure's call.
    size_t measure = 0;
    Reading reading;
    bool per_second = false;
    ExprPtr expr;
  };

  // Slot 0 is the slice's start, and the keys follow it.
  static constexpr size_t kFirstKeySlot = 1;

  Aggregation(const AggregationSpec& spec, const Schema& schema);

  // Binds an expression over groups. `visible` are the slots that it can name.
  absl::StatusOr<ExprPtr> BindOverGroups(std::string_view source, const Shape& visible,
                                         Environment& environment, bool condition);
  absl::StatusOr<size_t> FigureSlot(std::string_view source, const ParsedExpression& call,
                                    Environment& environment);
  void CountRowsInASum();
  absl::Status Show(size_t slot, Shape& shape) const;
  absl::StatusOr<RecordBatch> ReadSlots(std::span<const Totals> totals);

  const Schema& schema_;
  std::optional<size_t> time_column_;
  bool for_window_;
  bool sealed_ = false;  // No more measures may be added.
  Environment environment_;

  Exprs keys_;
  std::vector<StateKind> kinds_;
  std::vector<Measure> measures_;
  std::vector<Slot> slots_;
  size_t figures_ = 0;
  GroupFinder finder_;
  std::vector<double> arrival_times_;
};

}  // namespace millrace
