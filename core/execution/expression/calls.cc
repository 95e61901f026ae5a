// Registered functions, and the few forms that are worked out as they are.

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/text/text.h"
#include "core/base/time/time_text.h"
#include "core/execution/expression/evaluator.h"
#include "core/formats/common/value_text.h"
#include "core/function/registry.h"
#include "core/vector/dictionary_cache.h"

namespace millrace {
namespace {

// Those of a choice are each wanted only where they are reached.
void EvaluateOperands(const BoundExpression& call, const Evaluators& operands, const Batch& batch,
                      const Mask& wanted, std::vector<Vector>& out) {
  out.clear();
  const bool chooses = call.kind == BoundExpression::Kind::kIf;
  const bool coalesces = call.name == "coalesce";
  Mask open = wanted;
  for (size_t i = 0; i < operands.size(); ++i) {
    Mask rows = open;
    if (chooses && i % 2 == 1) {
      rows &= Compare(Comparison::kGreater, {out.back().numbers, batch.size}, 0.0);
      open ^= rows;
    }
    out.push_back(operands[i] != nullptr ? operands[i]->Evaluate(batch, rows) : Vector());
    if (coalesces && operands[i] != nullptr) open ^= open & out.back().Present(batch.size);
  }
}

class VectorCall final : public Evaluator {
 public:
  VectorCall(const BoundExpression& call, VectorKernel kernel, EvaluationContext& context)
      : call_(call), kernel_(kernel), operands_(CreateEvaluators(call.operands, context)) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    EvaluateOperands(call_, operands_, batch, wanted, inputs_);
    arguments_.clear();
    for (const Vector& input : inputs_) arguments_.push_back(input.numbers);
    result_.resize(batch.size);
    kernel_({arguments_, call_.zone}, result_);
    return {.numbers = result_.data()};
  }

 private:
  const BoundExpression& call_;
  VectorKernel kernel_;
  Evaluators operands_;
  std::vector<Vector> inputs_;
  std::vector<const double*> arguments_;
  std::vector<double> result_;
};

// It passes its first operand on, so `kernel` need only see a value that fails.
class RangeCheck final : public Evaluator {
 public:
  RangeCheck(const BoundExpression& call, RowKernel kernel, EvaluationContext& context)
      : call_(call),
        kernel_(kernel),
        context_(context),
        operand_(Create(call.operands[0], context)) {}

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    Vector result = operand_->Evaluate(batch, wanted);
    const std::span values(result.numbers, batch.size);
    const Mask outside =
        wanted & (Compare(Comparison::kLess, values, call_.operands[1].value.number) |
                  Compare(Comparison::kGreater, values, call_.operands[2].value.number));
    if (outside.Empty()) return result;
    std::vector<Scalar> arguments = {result.At(outside.First())};
    for (const BoundExpression& operand : std::span(call_.operands).subspan(1))
      arguments.push_back(operand.value.As(operand.type));
    CallState state;
    kernel_({arguments, call_.zone, state, context_.fault});
    return result;
  }

 private:
  const BoundExpression& call_;
  RowKernel kernel_;
  EvaluationContext& context_;
  EvaluatorPtr operand_;
};

class RowCall final : public Evaluator {
 public:
  using Kernel = std::function<Scalar(const RowArguments&)>;

  // The kernel is given `operands`, which are among those of `call`.
  RowCall(const BoundExpression& call, std::span<const BoundExpression* const> operands,
          Kernel kernel, bool takes_missing, EvaluationContext& context)
      : call_(call),
        kernel_(std::move(kernel)),
        takes_missing_(takes_missing),
        context_(context),
        by_code_(call.type),
        result_(call.type) {
    for (const BoundExpression* operand : operands) {
      const bool varies = !operand->is_constant() || call.kind == BoundExpression::Kind::kIf;
      if (varies) varying_.push_back(operands_.size());
      operands_.push_back(varies ? Create(*operand, context) : nullptr);
      arguments_.push_back(operand->value.As(operand->type));
      constant_texts_.Append(arguments_.back().text.value_or(""));
    }
    for (uint32_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i].text) arguments_[i].text = constant_texts_[i + 1];
    }
    by_label_ = varying_.size() == 1 && IsString(operands[varying_.front()]->type);
  }

  Vector Evaluate(const Batch& batch, const Mask& wanted) override {
    if (!by_label_) return EvaluateRows(batch, wanted);
    const Vector input = EvaluateLabels(batch, wanted);
    result_.Gather(by_code_.From(0), {input.codes, batch.size});
    return result_.From(0);
  }

  Mask Select(const Batch& batch, const Mask& wanted) override {
    if (!by_label_) return Evaluator::Select(batch, wanted);
    const uint32_t* codes = EvaluateLabels(batch, wanted).codes;
    const double* table = by_code_.numbers.data();
    return wanted & Mask::Where(batch.size, [&](size_t row) { return table[codes[row]] > 0; });
  }

 private:
  Scalar Call() {
    if (!context_.fault.ok() ||
        (!takes_missing_ && std::ranges::any_of(arguments_, &Scalar::missing)))
      return call_.type == Type::kBool && !call_.is_three_valued ? Truth(false) : Scalar{};
    const Scalar value = kernel_({arguments_, call_.zone, state_, context_.fault});
    if (call_.type == Type::kInteger && !FitsInt64(value.integer.value_or(0)))
      context_.fault.Update(IntegerOverflow(call_.type));
    return value;
  }

  // Sees that `by_code_` has the label of each wanted row. Any other might cause a fault.
  Vector EvaluateLabels(const Batch& batch, const Mask& wanted) {
    Vector input = operands_[varying_.front()]->Evaluate(batch, wanted);
    if (is_known_.Follow(input.labels)) {
      by_code_.Resize(0);
      if (by_code_.is_string()) by_code_.labels->Clear();
      known_ = 0;
      // Results of labels that last a single batch will not be met again either.
      interns_ = std::exchange(batches_of_labels_, 0) != 1;
    }
    ++batches_of_labels_;
    if (known_ == input.labels->size()) return input;
    uint8_t* const is_known = is_known_.Blank(input.labels);
    by_code_.Resize(input.labels->size());
    const auto learn = [&](uint32_t code) {
      if (std::exchange(is_known[code], true)) return;
      ++known_;
      Store(CallOnLabel(input, code), code, by_code_);
    };
    learn(kMissingCode);
    wanted.ForEach([&](size_t row) { learn(input.codes[row]); });
    return input;
  }

  // Over a missing value.
  void Store(const Scalar& value, size_t row, Column& out) {
    if (out.is_float()) {
      out.numbers[row] = value.number;
    } else if (out.is_string()) {
      out.codes[row] = AddLabel(value, *out.labels);
    } else if (value.integer) {
      out.nulls[row] = 0;
      if (out.physical == PhysicalType::kInt128) out.huge_integers[row] = *value.integer;
      if (out.physical == PhysicalType::kInt64)
        out.integers[row] = static_cast<int64_t>(*value.integer);
    }
  }

  Scalar CallOnLabel(const Vector& input, uint32_t code) {
    arguments_[varying_.front()].text =
        code == kMissingCode ? std::nullopt : std::optional((*input.labels)[code]);
    return Call();
  }

  Vector EvaluateRows(const Batch& batch, const Mask& wanted) {
    EvaluateOperands(call_, operands_, batch, wanted, inputs_);
    if (result_.is_string()) result_.labels->Clear();
    result_.Resize(0);
    result_.Resize(batch.size);
    state_.same_text = {};
    const double* const first = inputs_.empty() ? nullptr : inputs_[0].numbers;
    size_t last_call = 0;
    wanted.ForEach([&](size_t row) {
      if (first != nullptr && first[row] >= state_.same_text.min &&
          first[row] < state_.same_text.max) {
        result_.codes[row] = result_.codes[last_call];
        return;
      }
      state_.same_text = {};
      for (const size_t i : varying_) arguments_[i] = inputs_[i].At(row);
      Store(Call(), last_call = row, result_);
    });
    return result_.From(0);
  }

  uint32_t AddLabel(const Scalar& value, StringDictionary& labels) {
    if (!value.text) return kMissingCode;
    constexpr size_t kLongestCopied = 64;
    const uint32_t code = interns_ || value.text->size() > kLongestCopied
                              ? labels.Intern(*value.text)
                              : labels.Append(*value.text);
    if (code + 1 < labels.size()) return code;
    const size_t held = labels.MemoryBytes();
    if (held == held_bytes_) return code;
    context_.computed_label_bytes += held - std::exchange(held_bytes_, held);
    if (context_.computed_label_bytes > kMaxComputedLabelBytes) {
      context_.fault.Update(
          LimitExceeded("the texts that an expression makes pass the limit of 512 MiB"));
    }
    context_.fault.Update(context_.CheckSize(context_.computed_label_bytes));
    return code;
  }

  const BoundExpression& call_;
  Kernel kernel_;
  bool takes_missing_;
  EvaluationContext& context_;
  Evaluators operands_;          // Null for a constant.
  std::vector<size_t> varying_;  // The others.
  bool by_label_ = false;
  std::vector<Vector> inputs_;
  std::vector<Scalar> arguments_;
  StringDictionary constant_texts_;  // Here they are padded.
  DictionaryCache<uint8_t> is_known_;
  uint64_t batches_of_labels_ = 0;  // That the operand's dictionary has lasted.
  bool interns_ = true;
  uint32_t known_ = 0;
  Column by_code_;  // The result for each label of the one operand that varies.
  Column result_;
  CallState state_;
  size_t held_bytes_ = 0;
};

// Bytes that are equal exactly when two values of one type are. They may lie in `value`.
std::string_view ValueBytes(Scalar& value) {
  if (value.text) return *value.text;
  if (value.integer) return {reinterpret_cast<const char*>(&*value.integer), sizeof(Int128)};
  value.number = Canonical(value.number);
  return {reinterpret_cast<const char*>(&value.number), sizeof(double)};
}

// Constant candidates go into a set, so a long list costs no more than a short one.
EvaluatorPtr CreateIn(const BoundExpression& in, EvaluationContext& context) {
  std::vector<const BoundExpression*> varying;
  auto listed = std::make_shared<StringDictionary>();
  const Scalar unknown = in.is_three_valued ? Scalar{} : Truth(false);
  const bool lists_null = std::ranges::any_of(in.operands, &BoundExpression::is_null);
  for (const BoundExpression& operand : in.operands) {
    if (!operand.is_constant() || varying.empty()) {
      varying.push_back(&operand);
    } else if (Scalar value = operand.value.As(operand.type); !value.missing()) {
      listed->Intern(ValueBytes(value));
    }
  }
  const auto test = [=](const RowArguments& arguments) {
    Scalar value = arguments.values[0];
    if (value.missing()) return unknown;
    const std::string_view bytes = ValueBytes(value);
    if (listed->Find(bytes) != kMissingCode ||
        std::ranges::any_of(arguments.values.subspan(1), [&](Scalar other) {
          return !other.missing() && ValueBytes(other) == bytes;
        }))
      return Truth(true);
    return lists_null || std::ranges::any_of(arguments.values, &Scalar::missing) ? unknown
                                                                                 : Truth(false);
  };
  return std::make_unique<RowCall>(in, varying, test, /*takes_missing=*/true, context);
}

// As text, 01/02/2031 comes before both 12/01/2030 and 2030-01-01.
void CheckOrder(std::string_view a, std::string_view b, absl::Status& fault) {
  if (HasAmbiguousDayAndMonth(b)) std::swap(a, b);
  if (HasAmbiguousDayAndMonth(a) && (HasAmbiguousDayAndMonth(b) || ParseTime(b)))
    fault.Update(BadInput(Quoted(a), " is text, and has no order as a date: ", kNeedsPattern));
}

constexpr ScalarFunction kIf = {.on_vectors =
                                    [](const VectorArguments& in, std::span<double> out) {
                                      std::copy_n(in.arrays.back(), out.size(), out.begin());
                                      for (size_t i = in.size() - 1; i > 0; i -= 2) {
                                        for (size_t row = 0; row < out.size(); ++row)
                                          out[row] = in[i - 2][row] > 0 ? in[i - 1][row] : out[row];
                                      }
                                    },
                                .on_rows =
                                    [](const RowArguments& in) {
                                      for (size_t i = 0; i + 1 < in.values.size(); i += 2) {
                                        if (in.values[i].number > 0) return in.values[i + 1];
                                      }
                                      return in.values.back();
                                    },
                                .takes_missing = true};

}  // namespace

EvaluatorPtr CreateCall(const BoundExpression& expression, EvaluationContext& context) {
  if (expression.kind == BoundExpression::Kind::kIn) return CreateIn(expression, context);
  std::vector<const BoundExpression*> operands;
  bool all_floats = true;
  for (const BoundExpression& operand : expression.operands) {
    operands.push_back(&operand);
    all_floats &= PhysicalTypeOf(operand.type) == PhysicalType::kFloat64;
  }
  if (expression.kind == BoundExpression::Kind::kComparison) {
    const auto compare = [comparison = expression.comparison](const RowArguments& in) {
      if (comparison != Comparison::kEqual) CheckOrder(in.Text(0), in.Text(1), in.fault);
      return Truth(Holds(comparison, in.Text(0) <=> in.Text(1)));
    };
    return std::make_unique<RowCall>(expression, operands, compare, false, context);
  }
  const ScalarFunction& function =
      expression.kind == BoundExpression::Kind::kIf ? kIf : *FindScalarFunction(expression.name);
  if (expression.name == kRequireRange)
    return std::make_unique<RangeCheck>(expression, function.on_rows, context);
  if (all_floats && function.on_vectors != nullptr)
    return std::make_unique<VectorCall>(expression, function.on_vectors, context);
  return std::make_unique<RowCall>(expression, operands, function.on_rows, function.takes_missing,
                                   context);
}

}  // namespace millrace
