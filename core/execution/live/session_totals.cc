// An aggregate by sessions, whose rows come in the order of their times. Each open session has a
// number, which is its group's key, and is used again once the watermark has closed it.

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "core/execution/live/batch_keys.h"
#include "core/execution/live/grouping.h"

namespace millrace {
namespace {

class SessionTotals final : public LiveOperator {
 public:
  SessionTotals(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        width_(plan.inputs[0].types.size()),
        grouping_(plan, {BoundExpression::Column(Type::kNumber, width_)}, context),
        groups_(grouping_.aggregator().MakeTable()),
        columns_(width_ + 1) {
    const BoundExpressions& keys = plan.As<LogicalAggregate>()->keys;
    time_ = Evaluator::Create(keys[0], context.evaluation);
    for (const BoundExpression& key : std::span(keys).subspan(1))
      keys_.AddPart(key, context.evaluation);
    columns_.back() = std::make_shared<Column>(Type::kNumber);
    AddGroup(0);
  }

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    const std::span times(time_->Evaluate(batch, rows).numbers, batch.size);
    const Mask dated = rows & Present(times);
    context_.left_out.no_time += (rows ^ dated).Count();
    keys_.Evaluate(batch, dated);
    std::vector<double>& numbers = columns_.back()->numbers;
    numbers.assign(batch.offset + batch.size, 0);
    dated.ForEach([&](size_t row) {
      const uint32_t key = index_.FindOrAdd(keys_.At(row));
      uint32_t number = key < latest_.size() ? latest_[key] : 0;
      if (number == 0 || times[row] >= sessions_[number].last + upkeep().gap)
        number = Open({times[row], times[row], key});
      sessions_[number].last = times[row];
      numbers[batch.offset + row] = number;
    });
    std::copy_n(batch.columns->begin(), std::min(width_, batch.columns->size()), columns_.begin());
    Batch numbered = batch;
    numbered.columns = &columns_;
    grouping_.aggregator().SetBatch(numbered, dated);
    grouping_.Fold(dated, groups_);
  }

  void Advance(double watermark) override {
    std::vector<uint32_t> closed;
    const double reached = upkeep().time.At(watermark);
    while (!by_last_.empty() && by_last_.top().first + upkeep().gap <= reached) {
      const auto [last, number] = by_last_.top();
      by_last_.pop();
      last == sessions_[number].last ? closed.push_back(number)
                                     : by_last_.emplace(sessions_[number].last, number);
    }
    if (closed.empty()) return;
    const RecordBatch rows = ReadSessions(closed);
    for (const uint32_t number : closed) Close(number);
    Emit(rows, std::exchange(ordinal_, ordinal_ + rows.rows()));
  }

  void Preview() override { Emit(ReadSessions(OpenSessions()), ordinal_); }

  uint64_t MemoryBytes() const override {
    return groups_.MemoryBytes() + index_.MemoryBytes() +
           (sessions_.capacity() * (sizeof(Session) + sizeof(Closing) + sizeof(uint32_t)));
  }

  std::string_view state_tag() const override { return "sessions"; }

  void Save(WireWriter& out) const override {
    const std::vector<uint32_t> open = OpenSessions();
    grouping_.SaveLayout(out);
    out.Put(ordinal_);
    out.PutSize(open.size());
    std::vector<std::string_view> keys;
    for (const uint32_t number : open) {
      out.Put(sessions_[number].start);
      out.Put(sessions_[number].last);
      keys.push_back(index_.key(sessions_[number].key));
    }
    SaveKeys(keys_.types(), keys, out);
    grouping_.Save(GroupsOf(open), out);
  }

  void Load(WireReader& in) override {
    grouping_.LoadLayout(in);
    ordinal_ = in.Get<uint64_t>();
    const size_t count = in.GetSize();
    const std::vector<double> times = in.GetArray<double>(2 * count);
    const std::vector<std::string> keys = LoadKeys(in, keys_.types(), count);
    AggregateHashTable saved = grouping_.aggregator().MakeTable();
    grouping_.Load(in, saved);
    in.Require(saved.size() == count);
    if (!in.ok()) return;
    std::vector<uint32_t> numbers(count);
    for (size_t i = 0; i < count; ++i)
      numbers[i] = Open({times[2 * i], times[(2 * i) + 1], index_.FindOrAdd(keys[i])});
    groups_.Merge(saved, numbers);
  }

 private:
  struct Session {
    double start = 0;
    double last = 0;
    uint32_t key = KeyIndex::kAbsent;  // Once it has closed.
  };

  // A session's number, after its last time when that was last looked at.
  using Closing = std::pair<double, uint32_t>;

  // Groups are made in the order of their numbers, so each is its own.
  void AddGroup(double number) {
    groups_.FindOrAdd({reinterpret_cast<const char*>(&number), sizeof(number)});
    groups_.FitStates();
  }

  uint32_t Open(Session session) {
    const uint32_t number = numbers_.Take();
    if (number >= sessions_.size()) AddGroup(number);
    sessions_.resize(numbers_.bound());
    latest_.resize(index_.numbers().bound());
    sessions_[number] = session;
    by_last_.emplace(session.last, number);
    return latest_[session.key] = number;
  }

  void Close(uint32_t number) {
    const uint32_t key = std::exchange(sessions_[number].key, KeyIndex::kAbsent);
    if (latest_[key] == number) {
      latest_[key] = 0;
      index_.Erase(key);
    }
    for (size_t state = 0; state < plan_.As<LogicalAggregate>()->states.size(); ++state)
      groups_.states(state).ClearGroup(number);
    numbers_.Give(number);
  }

  std::vector<uint32_t> OpenSessions() const {
    std::vector<uint32_t> open;
    for (uint32_t number = 0; number < sessions_.size(); ++number) {
      if (sessions_[number].key != KeyIndex::kAbsent) open.push_back(number);
    }
    return open;
  }

  // `numbers` must rise.
  AggregateHashTable GroupsOf(std::span<const uint32_t> numbers) const {
    AggregateHashTable chosen = grouping_.aggregator().MakeTable();
    if (numbers.empty()) return chosen;
    WireWriter out;
    groups_.Save(numbers, out);
    const std::string bytes = std::move(out).Take();
    WireReader in(bytes);
    chosen.Load(in);
    return chosen;
  }

  // In the order of their ends and then their keys, which their numbers have no part in.
  RecordBatch ReadSessions(std::vector<uint32_t> numbers) const {
    std::ranges::sort(numbers);
    const RecordBatch rows(plan_.types);
    const size_t keys = keys_.types().size();
    Columns totals(rows.columns.begin() + static_cast<ptrdiff_t>(keys), rows.columns.end());
    totals[0] = std::make_shared<Column>(Type::kNumber);
    grouping_.Read(GroupsOf(numbers), totals);
    for (const uint32_t number : numbers) {
      rows.columns[0]->numbers.push_back(sessions_[number].start);
      DecodeRowKey(index_.key(sessions_[number].key), std::span(rows.columns).subspan(1, keys));
    }
    std::vector<uint32_t> order(numbers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t row) {
      const Session& session = sessions_[numbers[row]];
      return std::pair(session.last, index_.key(session.key));
    });
    return rows.Gather(order);
  }

  size_t width_;  // Of its input. The next column has each row's session.
  Grouping grouping_;
  AggregateHashTable groups_;
  Columns columns_;
  EvaluatorPtr time_;
  BatchKeys keys_;

  KeyIndex index_;
  std::vector<uint32_t> latest_;  // Each key's session, or 0.
  FreeList numbers_;
  std::vector<Session> sessions_;
  std::priority_queue<Closing, std::vector<Closing>, std::greater<>> by_last_;
  uint64_t ordinal_ = 0;
};

}  // namespace

LiveOperatorPtr CreateSessionTotals(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<SessionTotals>(plan, context);
}

}  // namespace millrace
