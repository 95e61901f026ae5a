#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/hash.h"
#include "core/function/aggregate/state_array.h"
#include "core/function/sketch/distinct_sketch.h"
#include "core/vector/key_set.h"
#include "core/vector/word_set.h"

namespace millrace {
namespace {

// The bytes of each value. Nearly all have eight, and are kept as words.
class DistinctValuesState {
 public:
  void Add(const AggregateInput& in, size_t row) {
    const Vector& values = in.values;
    if (!values.Has(row)) return;
    if (HasWords(values)) return words_.Add(WordAt(values, row));
    Include(values.is_string()
                ? (*values.labels)[values.codes[row]]
                : std::string_view(reinterpret_cast<const char*>(&values.huge_integers[row]),
                                   sizeof(Int128)));
  }

  void Prefetch(const AggregateInput& in, size_t row) const {
    if (HasWords(in.values)) words_.Prefetch(WordAt(in.values, row));
  }

  // Texts are sought together, so that their cache misses overlap too.
  void AddRows(const AggregateInput& in, Mask rows) {
    const Vector& values = in.values;
    rows &= values.Present(in.batch.size);
    if (!values.is_string()) {
      rows.ForEach([&](size_t row) { Prefetch(in, row); });
      return rows.ForEach([&](size_t row) { Add(in, row); });
    }
    std::vector<std::string_view> texts;
    texts.reserve(rows.Count());
    rows.ForEach([&](size_t row) {
      const std::string_view text = (*values.labels)[values.codes[row]];
      text.size() == kWordBytes ? Include(text) : texts.push_back(text);
    });
    std::vector<uint32_t> numbers(texts.size());
    Others().FindOrAdd(texts, KeySet::AdmitAll, numbers.data());
  }

  void Merge(const DistinctValuesState& other) {
    words_.Merge(other.words_);
    if (other.others_) Others().FindOrAddAll(*other.others_);
  }

  void Read(const Finalizer& finalizer, Column& out) const {
    if (finalizer.kind != Finalizer::Kind::kEach)
      return out.numbers.push_back(static_cast<double>(size()));
    const std::vector<uint64_t> words = words_.List();
    std::vector<std::string_view> values;
    values.reserve(size());
    for (const uint64_t& word : words)
      values.emplace_back(reinterpret_cast<const char*>(&word), kWordBytes);
    for (uint32_t i = 0; others_ && i < others_->size(); ++i) values.push_back((*others_)[i]);
    std::ranges::sort(values);  // So that their order does not depend on the workers.
    for (const std::string_view bytes : values) {
      switch (out.physical) {
        case PhysicalType::kFloat64: out.numbers.push_back(LoadAs<double>(bytes.data())); break;
        case PhysicalType::kInt64: out.PushInteger(LoadAs<int64_t>(bytes.data())); break;
        case PhysicalType::kInt128: out.PushInteger(LoadAs<Int128>(bytes.data())); break;
        case PhysicalType::kString: out.PushString(bytes);
      }
    }
  }

  size_t HeapBytes() const { return words_.HeapBytes() + (others_ ? others_->MemoryBytes() : 0); }

  // As a StringDictionary is.
  void Save(WireWriter& out) const {
    out.PutSize(size());
    char* next = out.Extend(size() * sizeof(uint32_t));
    uint32_t end = 0;
    for (size_t i = 0; i < size(); ++i, next += sizeof(end)) {
      end += i < words_.size() ? kWordBytes : (*others_)[i - words_.size()].size();
      std::memcpy(next, &end, sizeof(end));
    }
    out.PutSize(end);
    out.PutArray<uint64_t>(words_.List());
    for (uint32_t i = 0; others_ && i < others_->size(); ++i) out.PutArray<char>((*others_)[i]);
  }

  void Load(WireReader& in, uint8_t /*version*/) {
    const StringDictionary saved = StringDictionary::Load(in);
    size_t words = 0;
    for (uint32_t code = 1; code < saved.size(); ++code) words += saved[code].size() == kWordBytes;
    words_.MakeRoom(words);
    std::vector<std::string_view> texts;
    std::vector<uint32_t> numbers(std::min<size_t>(kBatchRows, saved.size() - 1 - words));
    for (uint32_t code = 1; code < saved.size(); ++code) {
      saved[code].size() == kWordBytes ? Include(saved[code]) : texts.push_back(saved[code]);
      if (texts.empty() || (texts.size() < kBatchRows && code + 1 < saved.size())) continue;
      Others().FindOrAdd(texts, KeySet::AdmitAll, numbers.data());
      texts.clear();
    }
  }

 private:
  static constexpr size_t kWordBytes = sizeof(uint64_t);

  static bool HasWords(const Vector& values) {
    return values.is_float() || values.physical == PhysicalType::kInt64;
  }
  static uint64_t WordAt(const Vector& values, size_t row) {
    return values.is_float() ? std::bit_cast<uint64_t>(values.numbers[row] + 0.0)
                             : values.integers[row];
  }

  size_t size() const { return words_.size() + (others_ ? others_->size() : 0); }
  KeySet& Others() { return others_ ? *others_ : others_.emplace(); }

  void Include(std::string_view bytes) {
    bytes.size() == kWordBytes ? words_.Add(LoadWord(bytes.data()))
                               : void(Others().FindOrAdd(bytes));
  }

  WordSet words_;
  std::optional<KeySet> others_;
};

struct DistinctSketchState : SketchState<DistinctSketch> {
  void Add(const AggregateInput& in, size_t row) {
    if (!in.values.Has(row)) return;
    if (in.values.is_string()) return sketch.Add(in.label_hashes[in.values.codes[row]]);
    sketch.Add(in.values.is_float() ? HashNumber(in.values.numbers[row])
                                    : HashInteger(in.values.IntegerAt(row)));
  }
  double Read(const Finalizer& /*finalizer*/) const { return sketch.Estimate(); }
};

constexpr StateType kDistinctStates[] = {
    {kDistinctState, 1, Accumulate<DistinctValuesState>, false, /*grows=*/true},
    {"distinct sketch", 1, Accumulate<DistinctSketchState>, /*hashes_labels=*/true, /*grows=*/true},
};

absl::Status BindCountDistinct(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                               BoundAggregate& bound) {
  bound.state = kDistinctState;
  bound.window_substitute = "approxDistinct";
  return absl::OkStatus();
}

absl::Status BindApproxDistinct(const Binder& /*binder*/, const ParsedExpression& /*call*/,
                                BoundAggregate& bound) {
  bound.state = "distinct sketch";
  return absl::OkStatus();
}

constexpr AggregateSignature kDistinctFunctions[] = {
    {"countDistinct", {"a"}, BindCountDistinct},
    {"approxDistinct", {"a"}, BindApproxDistinct},
};

}  // namespace

AggregateFamily DistinctAggregates() { return {kDistinctFunctions, kDistinctStates}; }

}  // namespace millrace
