#include "core/execution/over/over.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/execution/operators/rank_screen.h"
#include "core/execution/operators/row_buffer.h"
#include "core/execution/over/window_function.h"

namespace millrace {
namespace {

// Looking up each text would cost more than it saves.
std::vector<Type> WithoutCategories(std::span<const Type> types) {
  std::vector<Type> plain(types.size());
  std::ranges::replace_copy(types, plain.begin(), Type::kCategory, Type::kText);
  return plain;
}

class Over final : public Sink {
 public:
  explicit Over(const LogicalPlan& plan)
      : over_(std::get<LogicalOver>(plan.op)),
        input_(WithoutCategories(std::span(plan.types).first(over_.columns.size()))),
        results_(std::span(plan.types).subspan(over_.columns.size())) {
    if (over_.most_ranks == kNoLimit || over_.order.empty()) return;
    std::vector<uint32_t> partition = over_.partition;
    for (uint32_t& column : partition) column = over_.columns[column];
    SortKey order = over_.order.front();
    order.column = over_.columns[order.column];
    screen_.emplace(std::move(partition), order, over_.most_ranks);
  }

  void Add(const Batch& batch, const Mask& rows) override {
    std::vector<Vector> columns;
    columns.reserve(over_.columns.size());
    for (const uint32_t column : over_.columns) columns.push_back(batch.column(column));
    input_.Append(columns, batch.size, screen_ ? screen_->Pass(batch, rows) : rows);
  }

  size_t MemoryBytes() const override {
    return (screen_ ? screen_->MemoryBytes() : 0) + input_.MemoryBytes() + results_.MemoryBytes() +
           (sorted_ ? sorted_->rows.MemoryBytes() : 0) + (function_ ? function_->MemoryBytes() : 0);
  }

  std::vector<std::string> TakePartials(size_t parts) override {
    return input_.TakePartials(parts, over_.partition);
  }

  absl::Status Merge(std::span<const std::string> partials) override {
    return input_.Merge(partials);
  }

  bool Prepare() override {
    constexpr size_t kRowsPerStep = 64 * kKiB;
    if (!sorted_) sorted_.emplace(over_, input_.Take());
    const size_t rows = sorted_->rows.rows();
    for (size_t work = 0; done_ < over_.functions.size(); ++done_, function_.reset()) {
      Column& out = *results_.columns[done_];
      if (function_ == nullptr) {
        function_ = WindowFunction::Create(over_.functions[done_], *sorted_);
        cursor_.emplace(*sorted_, over_.functions[done_]);
        out.Reserve(rows);
      }
      for (size_t row = out.size(); row < rows; ++row) {
        if (work >= kRowsPerStep) return false;
        cursor_->MoveTo(row);
        work += 1 + function_->Append(*cursor_, out);
      }
      std::ranges::transform(out.numbers, out.numbers.begin(), Canonical);
    }
    return true;
  }

  absl::StatusOr<RecordBatch> Finish(ResultInfo& /*info*/) override {
    RecordBatch rows = std::move(sorted_->rows);
    std::ranges::move(std::exchange(results_.columns, {}), std::back_inserter(rows.columns));
    return rows;
  }

 private:
  const LogicalOver& over_;
  std::optional<RankScreen> screen_;
  RowBuffer input_;
  std::optional<SortedRows> sorted_;
  RecordBatch results_;
  size_t done_ = 0;  // Functions.
  std::unique_ptr<WindowFunction> function_;
  std::optional<FrameCursor> cursor_;
};

}  // namespace

std::unique_ptr<Sink> CreateOver(const LogicalPlan& plan) { return std::make_unique<Over>(plan); }

}  // namespace millrace
