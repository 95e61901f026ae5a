#include "core/execution/over/window_function.h"

#include <algorithm>
#include <vector>

namespace millrace {
namespace {

using Function = LogicalOver::Function;

class Ranking final : public WindowFunction {
 public:
  explicit Ranking(const Function& function) : function_(function) {}

  size_t Append(const FrameCursor& at, Column& out) override {
    const uint64_t rows = at.partition.size();
    const uint64_t before = at.peers.begin - at.partition.begin;
    const auto share = [&](uint64_t part, uint64_t whole) {
      out.numbers.push_back(static_cast<double>(part) / static_cast<double>(whole));
    };
    switch (function_.kind) {
      case Function::Kind::kRank: out.PushInteger(before + 1); break;
      case Function::Kind::kDenseRank: out.PushInteger(at.earlier_peer_groups + 1); break;
      case Function::Kind::kPercentRank: share(before, std::max<uint64_t>(rows - 1, 1)); break;
      case Function::Kind::kCumulativeShare: share(before + at.peers.size(), rows); break;
      case Function::Kind::kTile:
        out.PushInteger(TileOf(at.row - at.partition.begin, rows) + 1);
        break;
      default: out.PushInteger(at.row - at.partition.begin + 1);
    }
    return 0;
  }

 private:
  // The first tiles each have one more row than the rest.
  uint64_t TileOf(uint64_t row, uint64_t rows) const {
    const uint64_t size = rows / function_.count;
    const uint64_t larger = rows % function_.count;
    const uint64_t in_larger = larger * (size + 1);
    return row < in_larger ? row / (size + 1) : larger + ((row - in_larger) / size);
  }

  const Function& function_;
};

// Gives the value of another row. It counts only those with one, if it ignores nulls.
class Lookup final : public WindowFunction {
 public:
  Lookup(const Function& function, const SortedRows& sorted)
      : function_(function), values_(sorted.column(function.arguments[0])) {
    if (function.arguments.size() > 1) fallback_ = sorted.column(function.arguments[1]);
    if (!function.ignores_nulls) return;
    for (uint32_t row = 0; row <= sorted.rows.rows(); ++row) {
      counted_before_.push_back(static_cast<uint32_t>(counted_.size()));
      if (row < sorted.rows.rows() && values_.Has(row)) counted_.push_back(row);
    }
  }

  size_t Append(const FrameCursor& at, Column& out) override {
    const int64_t count = function_.count;
    const bool shifts = function_.kind == Function::Kind::kShift;
    const RowSpan span = shifts ? at.partition : at.frame;
    int64_t place = count > 0 ? Before(span.begin) + count - 1 : Before(span.end) + count;
    if (shifts) place = count > 0 ? Before(at.row + 1) + count - 1 : Before(at.row) + count;
    if (shifts && count == 0) {
      Copy(values_, at.row, out);
    } else if (place >= Before(span.begin) && place < Before(span.end)) {
      Copy(values_, function_.ignores_nulls ? counted_[place] : place, out);
    } else {
      out.Push(fallback_ ? fallback_->At(at.row) : Scalar{});
    }
    return 0;
  }

  size_t MemoryBytes() const override {
    return (counted_.size() + counted_before_.size()) * sizeof(uint32_t);
  }

 private:
  int64_t Before(size_t row) const {
    return static_cast<int64_t>(function_.ignores_nulls ? counted_before_[row] : row);
  }

  static void Copy(const Vector& values, size_t row, Column& out) {
    if (values.is_float()) return out.numbers.push_back(values.numbers[row]);
    if (!values.is_string() || !values.Has(row)) return out.Push(values.At(row));
    out.codes.push_back(out.labels->Intern(*values.StringAt(row)));
  }

  const Function& function_;
  Vector values_;
  std::optional<Vector> fallback_;
  std::vector<uint32_t> counted_;
  std::vector<uint32_t> counted_before_;
};

// Its rows are in the order of their times, and those with none are in no session.
class Session final : public WindowFunction {
 public:
  Session(const Function& function, const SortedRows& sorted)
      : function_(function), times_(sorted.column(function.arguments[0]).numbers) {}

  size_t Append(const FrameCursor& at, Column& out) override {
    if (at.row == session_.end) {
      session_ = {at.row, at.row + 1};
      while (session_.end < at.partition.end &&
             times_[session_.end] - times_[session_.end - 1] < function_.gap)
        ++session_.end;
    }
    const bool is_first = function_.kind == Function::Kind::kSessionFirst;
    out.numbers.push_back(times_[is_first ? session_.begin : session_.end - 1]);
    return 0;
  }

 private:
  const Function& function_;
  const double* times_;
  RowSpan session_;
};

}  // namespace

std::unique_ptr<WindowFunction> WindowFunction::Create(const Function& function,
                                                       const SortedRows& sorted) {
  switch (function.kind) {
    case Function::Kind::kShift:
    case Function::Kind::kNth: return std::make_unique<Lookup>(function, sorted);
    case Function::Kind::kAggregate: return CreateFrameAggregate(function, sorted);
    case Function::Kind::kSessionFirst:
    case Function::Kind::kSessionLast: return std::make_unique<Session>(function, sorted);
    default: return std::make_unique<Ranking>(function);
  }
}

}  // namespace millrace
