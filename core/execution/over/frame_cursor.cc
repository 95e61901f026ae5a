#include "core/execution/over/frame_cursor.h"

#include <algorithm>
#include <utility>

#include "core/execution/operators/sort.h"

namespace millrace {
namespace {

bool DiffersFromLast(const Column& column, size_t row) {
  if (column.is_float())
    return OrderedBits(column.numbers[row]) != OrderedBits(column.numbers[row - 1]);
  if (column.Has(row) != column.Has(row - 1)) return true;
  if (column.is_integer()) return column.IntegerAt(row) != column.IntegerAt(row - 1);
  return column.codes[row] != column.codes[row - 1] && column.Text(row) != column.Text(row - 1);
}

}  // namespace

SortedRows::SortedRows(const LogicalOver& over, RecordBatch unsorted) : rows(std::move(unsorted)) {
  std::vector<SortKey> keys;
  keys.reserve(over.partition.size());
  for (const uint32_t column : over.partition) keys.push_back({column});
  keys.insert(keys.end(), over.order.begin(), over.order.end());
  const size_t breaking = keys.size();
  keys.insert(keys.end(), over.tie_breakers.begin(), over.tie_breakers.end());
  const std::vector<uint32_t> order = SortRows(rows, keys);
  for (std::shared_ptr<Column>& column : rows.columns) {
    const auto unordered = std::exchange(column, std::make_shared<Column>(column->physical));
    column->Gather(unordered->From(0), order);
  }

  breaks.resize(order.size() + 1);
  breaks.front() = breaks.back() = Break::kPartition;
  for (size_t i = 0; i < breaking; ++i) {
    const Column& column = *rows.columns[keys[i].column];
    const Break kind = i < over.partition.size() ? Break::kPartition : Break::kPeers;
    for (size_t row = 1; row < order.size(); ++row) {
      if (breaks[row] == Break::kNone && DiffersFromLast(column, row)) breaks[row] = kind;
    }
  }
}

FrameCursor::FrameCursor(const SortedRows& sorted, const LogicalOver::Function& function)
    : sorted_(sorted), function_(function) {
  if (function.range_key) range_key_ = sorted.column(function.range_key->column);
}

size_t FrameCursor::EndOfRun(SortedRows::Break least) const {
  size_t end = row + 1;
  while (sorted_.breaks[end] < least) ++end;
  return end;
}

void FrameCursor::MoveTo(size_t next_row) {
  row = next_row;
  if (row == peers.end) {
    peers = {row, EndOfRun(SortedRows::Break::kPeers)};
    ++earlier_peer_groups;
  }
  if (row == partition.end) {
    partition = {row, EndOfRun(SortedRows::Break::kPartition)};
    earlier_peer_groups = 0;
    frame = {row, row};
  }
  frame.begin = FindEdge(function_.start, false, frame.begin);
  frame.end = std::max(frame.begin, FindEdge(function_.end, true, frame.end));
}

// An edge by value is sought from where it was `near`, since it seldom moves far.
size_t FrameCursor::FindEdge(const LogicalOver::Edge& edge, bool is_end, size_t near) const {
  switch (edge.kind) {
    case LogicalOver::Edge::Kind::kUnbounded: return is_end ? partition.end : partition.begin;
    case LogicalOver::Edge::Kind::kPeers: return is_end ? peers.end : peers.begin;
    case LogicalOver::Edge::Kind::kRows:
      return std::clamp<int64_t>(static_cast<int64_t>(row) + edge.rows + is_end,
                                 static_cast<int64_t>(partition.begin),
                                 static_cast<int64_t>(partition.end));
    case LogicalOver::Edge::Kind::kValue: break;
  }
  const SortKey key = *function_.range_key;
  const uint64_t value = SortPrefix(sorted_.column(edge.column), row, key);
  const auto is_before = [&](size_t other) {
    const uint64_t prefix = SortPrefix(range_key_, other, key);
    return is_end ? prefix <= value : prefix < value;
  };
  while (near > partition.begin && !is_before(near - 1)) --near;
  while (near < partition.end && is_before(near)) ++near;
  return near;
}

}  // namespace millrace
