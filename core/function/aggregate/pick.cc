// The aggregates that give the value of one row, chosen by its rank.

#include <string>

#include "core/function/aggregate/row_rank.h"
#include "core/function/aggregate/state_array.h"

namespace millrace {
namespace {

enum class Pick : uint8_t {
  kFirst,  // These two take a missing value like any other.
  kLast,
  kFirstPresent,
  kLeast,  // These two also pass over a row with no rank, and take the earliest of equals.
  kGreatest,
};

struct PickedRow {
  void Take(const AggregateInput& in, size_t row) {
    const Scalar value = in.values.At(row);
    rank = RowRank::At(in, row);
    number = value.number;
    integer = value.integer.value_or(0);
    text = value.text.value_or("");
    has_value = !value.missing();
    has_row = true;
  }
  Scalar Read(const Finalizer& /*finalizer*/) const {
    return has_value ? Scalar{number, text, integer} : Scalar{};
  }
  size_t HeapBytes() const { return text.size() + rank.text.size(); }
  void Save(WireWriter& out) const {
    rank.Save(out);
    out.Put(integer);
    out.PutText(text);
    out.Put(number);
    out.Put<uint8_t>(has_row);
    out.Put<uint8_t>(has_value);
  }
  void Load(WireReader& in, uint8_t /*version*/) {
    *this = {RowRank::Load(in), in.Get<Int128>(), std::string(in.GetText()),
             in.Get<double>(),  in.Get<bool>(),   in.Get<bool>()};
  }

  RowRank rank;
  Int128 integer = 0;
  std::string text;
  double number = kMissing;
  bool has_row = false;
  bool has_value = false;
};

template <Pick kPick>
struct PickState : PickedRow {
  // Rows of one ordinal, as a join makes, come in their order.
  bool IsBeatenBy(Int128 rank_number, std::string_view rank_text, uint64_t ordinal) const {
    if (!has_row) return true;
    if (const std::strong_ordering order = rank.Compare(rank_number, rank_text); order != 0)
      return (order < 0) == (kPick == Pick::kLast || kPick == Pick::kGreatest);
    return (ordinal >= rank.ordinal) == (kPick == Pick::kLast);
  }
  void Add(const AggregateInput& in, size_t row) {
    const Int128 rank_number = RowRank::NumberAt(in.order, row);
    if (kPick >= Pick::kLeast && rank_number == RowRank::kNull) return;
    if (IsBeatenBy(rank_number, RowRank::TextAt(in.order, row), in.batch.OrdinalAt(row)) &&
        (kPick <= Pick::kLast || in.values.Has(row)))
      Take(in, row);
  }
  void Merge(const PickState& other) {
    if (other.has_row && IsBeatenBy(other.rank.number, other.rank.text, other.rank.ordinal))
      *this = other;
  }
};

// Indexed by Pick.
constexpr StateType kPickStates[] = {
    {"first row", 1, Accumulate<PickState<Pick::kFirst>>},
    {"last row", 1, Accumulate<PickState<Pick::kLast>>},
    {"first value", 1, Accumulate<PickState<Pick::kFirstPresent>>},
    {"least row", 1, Accumulate<PickState<Pick::kLeast>>},
    {"greatest row", 1, Accumulate<PickState<Pick::kGreatest>>},
};

template <Pick kPick>
absl::Status BindPick(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                      BoundAggregate& bound) {
  bound.state = kPickStates[static_cast<size_t>(kPick)].tag;
  bound.type = bound.arguments[0].type;
  return absl::OkStatus();
}

constexpr AggregateSignature kPickFunctions[] = {
    {"anyValue", {"a"}, BindPick<Pick::kFirstPresent>},
    {"argMin", {"ao"}, BindPick<Pick::kLeast>},
    {"argMax", {"ao"}, BindPick<Pick::kGreatest>},
};

}  // namespace

AggregateFamily PickAggregates() { return {kPickFunctions, kPickStates}; }

}  // namespace millrace
