// lag() over rows that come in its order, or that do once those of equal times are sorted.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/execution/live/batch_keys.h"
#include "core/execution/live/gathered_rows.h"
#include "core/execution/live/live_operator.h"
#include "core/execution/operators/pipeline.h"
#include "core/execution/operators/sort.h"

namespace millrace {
namespace {

class Lag final : public LiveOperator {
 public:
  Lag(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        over_(*plan.As<LogicalOver>()),
        values_(ResultColumns()),
        pool_(TypesOf(values_)),
        unsorted_(ColumnsOfInput(0, over_.columns), over_.columns),
        selection_(Pipeline::CreateSelection(over_.columns)),
        output_(plan.types) {
    partition_.reserve(over_.partition.size());
    for (const uint32_t column : over_.partition)
      keys_.AddPart(partition_.emplace_back(BoundExpression::Column(plan.types[column], column)),
                    context.evaluation);
    for (const LogicalOver::Function& function : over_.functions) {
      depth_ = std::max(depth_, static_cast<uint64_t>(-function.count));
      arguments_.push_back(function.arguments[0]);
    }
  }

  void Add(size_t /*side*/, const Batch& batch, const Mask& given) override {
    Mask rows = given;
    if (!upkeep().sources.empty()) {
      const Vector times = batch.column(over_.columns[over_.order[0].column]);
      rows &= times.Present(batch.size);
      context_.left_out.no_time += (given ^ rows).Count();
    }
    if (over_.order.size() > 1) return unsorted_.Append(batch, rows);
    Batch own = batch;
    selection_->Apply(own, rows);
    Shift(own, rows);
  }

  // A row whose time has been passed on already cannot be sorted among the others that had it.
  void Advance(double /*watermark*/) override {
    if (unsorted_.size() == 0) return;
    RecordBatch rows = unsorted_.Take();
    std::vector<uint32_t> order = SortRows(rows, over_.order);
    const Vector times = rows.columns[over_.order[0].column]->From(0);
    const auto time_of = [&](uint32_t row) { return SortPrefix(times, row); };
    context_.left_out.late +=
        std::erase_if(order, [&](uint32_t row) { return time_of(row) <= last_time_; });
    if (!order.empty()) last_time_ = time_of(order.back());
    rows = rows.Gather(order);
    for (const Batch& batch : BatchesWithOrdinals(rows)) Shift(batch, Mask::All(batch.size));
  }

  uint64_t MemoryBytes() const override {
    return pool_.MemoryBytes() + index_.MemoryBytes() + (slots_.bound() * sizeof(uint32_t)) +
           (history_.capacity() * sizeof(History));
  }

  std::string_view state_tag() const override { return "lag"; }

  void Save(WireWriter& out) const override {
    std::vector<std::string_view> keys;
    std::vector<uint32_t> counts;
    std::vector<uint32_t> slots;
    for (uint32_t key = 1; key < history_.size(); ++key) {
      keys.push_back(index_.key(key));
      counts.push_back(static_cast<uint32_t>(history_[key].size()));
      std::ranges::copy(history_[key], std::back_inserter(slots));
    }
    out.Put(last_time_);
    out.PutVector(counts);
    SaveKeys(keys_.types(), keys, out);
    SaveNamedRows(values_, pool_.Copy(slots), out);
  }

  void Load(WireReader& in) override {
    last_time_ = in.Get<uint64_t>();
    const std::vector<uint32_t> counts = in.GetVector<uint32_t>();
    const std::vector<std::string> keys = LoadKeys(in, keys_.types(), counts.size());
    const RecordBatch rows =
        LoadNamedRows(in, values_, std::reduce(counts.begin(), counts.end(), size_t{0}));
    if (!in.ok()) return;
    RowPool::Moves moves;
    for (size_t i = 0; i < keys.size(); ++i) {
      History& history = HistoryOf(keys[i]);
      while (history.size() < counts[i])
        moves.Add(moves.rows.size(), history.emplace_back(slots_.Take()));
    }
    for (size_t i = 0; i < values_.size(); ++i) pool_.Write(i, rows.columns[i]->From(0), moves);
  }

 private:
  using History = std::vector<uint32_t>;  // The slots of a partition's last rows, oldest first.

  NamedColumns ResultColumns() const {
    NamedColumns columns = context_.plan.ColumnsOf(plan_);
    columns.erase(columns.begin(), columns.begin() + std::ssize(over_.columns));
    return columns;
  }

  History& HistoryOf(std::string_view key) {
    const uint32_t number = index_.FindOrAdd(key);
    history_.resize(index_.numbers().bound());
    return history_[number];
  }

  // A default is a value like any other, in a slot that lasts for the batch.
  void Shift(Batch batch, const Mask& rows) {
    const size_t functions = over_.functions.size();
    std::vector<std::vector<uint32_t>> results(functions, std::vector<uint32_t>(batch.size));
    std::vector<RowPool::Moves> defaults(functions);
    RowPool::Moves moves;
    std::vector<uint32_t> spent;
    keys_.Evaluate(batch, rows);
    rows.ForEach([&](size_t row) {
      History& history = HistoryOf(keys_.At(row));
      for (size_t i = 0; i < functions; ++i) {
        if (const auto back = static_cast<uint64_t>(-over_.functions[i].count);
            back <= history.size()) {
          results[i][row] = history[history.size() - static_cast<size_t>(back)];
        } else if (over_.functions[i].arguments.size() > 1) {
          defaults[i].Add(row, results[i][row] = spent.emplace_back(slots_.Take()));
        }
      }
      moves.Add(row, history.emplace_back(slots_.Take()));
      if (history.size() <= depth_) return;
      spent.push_back(history.front());
      history.erase(history.begin());
    });
    pool_.Write(batch, arguments_, moves);

    Columns columns = output_.columns;
    for (size_t i = 0; i < over_.columns.size(); ++i) columns[i] = ColumnFromStart(batch, i);
    for (size_t i = 0; i < functions; ++i) {
      pool_.Write(i, batch.column(over_.functions[i].arguments.back()), defaults[i]);
      pool_.Gather(i, results[i], *columns[over_.columns.size() + i]);
    }
    for (const uint32_t slot : spent) slots_.Give(slot);
    batch.columns = &columns;
    batch.offset = 0;
    Emit(batch, rows);
  }

  const LogicalOver& over_;
  NamedColumns values_;  // One for each function, as `pool_` and `arguments_` have.
  RowPool pool_;
  std::vector<uint32_t> arguments_;
  uint64_t depth_ = 0;
  BoundExpressions partition_;
  BatchKeys keys_;
  KeyIndex index_;
  std::vector<History> history_;
  FreeList slots_;

  GatheredRows unsorted_;
  uint64_t last_time_ = 0;
  Pipeline::OperatorPtr selection_;
  RecordBatch output_;
};

}  // namespace

LiveOperatorPtr CreateLag(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<Lag>(plan, context);
}

}  // namespace millrace
