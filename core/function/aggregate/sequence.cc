// The aggregates that go through a group's values in order, and so keep them all.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/function/aggregate/row_rank.h"
#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

struct SequenceState {
  struct Entry {
    RowRank rank;
    double number = 0;
    std::string text;
  };

  void Add(const AggregateInput& in, size_t row) {
    if (!in.values.Has(row)) return;
    const Scalar value = in.values.At(row);
    Append({RowRank::At(in, row), value.number, std::string(value.text.value_or(""))});
  }
  void Append(Entry entry) {
    text_bytes += entry.text.size() + entry.rank.text.size();
    entries.push_back(std::move(entry));
  }
  void Merge(const SequenceState& other) {
    for (const Entry& entry : other.entries) Append(entry);
  }

  // Strings are joined. Numbers are a counter's, which starts again from 0 wherever it falls.
  void Read(const Finalizer& finalizer, Column& out) const {
    if (entries.empty()) return out.Push({});
    std::vector<const Entry*> ordered;
    ordered.reserve(entries.size());
    for (const Entry& entry : entries) ordered.push_back(&entry);
    std::ranges::sort(ordered, [](const Entry* a, const Entry* b) {
      return a->rank != b->rank ? a->rank < b->rank : a < b;
    });
    std::string joined = ordered.front()->text;
    double growth = 0;
    for (size_t i = 1; i < ordered.size(); ++i) {
      const double step = ordered[i]->number - ordered[i - 1]->number;
      growth += step < 0 ? ordered[i]->number : step;
      joined.append(finalizer.separator).append(ordered[i]->text);
    }
    out.Push({growth, joined});
  }

  size_t HeapBytes() const { return (entries.capacity() * sizeof(Entry)) + text_bytes; }
  void Save(WireWriter& out) const {
    out.PutSize(entries.size());
    for (const Entry& entry : entries) {
      entry.rank.Save(out);
      out.Put(entry.number);
      out.PutText(entry.text);
    }
  }
  void Load(WireReader& in, uint8_t /*version*/) {
    for (size_t left = in.GetSize(); left > 0 && in.ok(); --left)
      Append({RowRank::Load(in), in.Get<double>(), std::string(in.GetText())});
  }

  std::vector<Entry> entries;
  size_t text_bytes = 0;
};

constexpr StateType kSequenceStates[] = {
    {"sequence", 1, Accumulate<SequenceState>, false, /*grows=*/true}};

absl::Status BindStringAgg(const Binder& binder, const ParsedExpression& call,
                           BoundAggregate& bound) {
  bound.state = "sequence";
  bound.type = Type::kText;
  bound.window_substitute = "last";
  bound.finalizer.separator = ",";
  if (bound.arguments.size() > 1) {
    const std::optional<std::string>& separator = bound.arguments[1].value.text;
    if (!separator) return binder.Error(call.operands[1], "the separator must be constant text");
    if (separator->size() > kMaxNameBytes)
      return binder.Error(call.operands[1], "the separator is longer than the limit of 256 bytes");
    bound.finalizer.separator = *separator;
    bound.arguments.pop_back();
  }
  return binder.Require(Type::kText, call.operands[0], bound.arguments[0]);
}

absl::Status BindIncrease(const Binder& binder, const ParsedExpression& call,
                          BoundAggregate& bound) {
  bound.state = "sequence";
  bound.ordered = true;
  bound.window_substitute = "max";
  CastToNumber(bound.arguments[0]);
  return RequireNumbers(binder, call, bound);
}

constexpr AggregateSignature kSequenceFunctions[] = {
    {"stringAgg", {"ss?"}, BindStringAgg},
    {"increase", {"no?"}, BindIncrease},
};

}  // namespace

AggregateFamily SequenceAggregates() { return {kSequenceFunctions, kSequenceStates}; }

}  // namespace millrace
