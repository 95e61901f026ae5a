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
    std::vector<std::string_view> values(size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = ValueAt(words, i);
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

  void Save(WireWriter& out) const {
    std::vector<uint64_t> words = words_.List();
    words.resize(words.size() + (kShortTextBytes / kWordBytes));  // As padding.
    StringDictionary::Save(size(), [&](size_t i) { return ValueAt(words, i); }, out);
  }

  // Most are loaded only to be merged from, so texts get no index until one is needed.
  void Load(WireReader& in, uint8_t /*version*/) {
    StringDictionary texts = StringDictionary::Load(in);
    size_t words = 0;
    for (uint32_t code = 1; code < texts.size(); ++code) words += texts[code].size() == kWordBytes;
    if (words > 0) {
      words_.MakeRoom(words);
      const StringDictionary all = std::exchange(texts, {});
      for (uint32_t code = 1; code < all.size(); ++code)
        all[code].size() == kWordBytes ? Include(all[code]) : void(texts.AppendPadded(all[code]));
    }
    if (texts.size() > 1) others_.emplace(std::move(texts));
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

  // The words come first, and `words` lists them.
  std::string_view ValueAt(std::span<const uint64_t> words, size_t i) const {
    return i < words_.size()
               ? std::string_view(reinterpret_cast<const char*>(&words[i]), kWordBytes)
               : (*others_)[i - words_.size()];
  }

  KeySet& Others() {
    if (!others_) return others_.emplace();
    if (!others_->has_index()) others_->Reindex();
    return *others_;
  }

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
