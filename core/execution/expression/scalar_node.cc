#include <algorithm>
#include <utility>

#include "core/execution/expression/nodes.h"
#include "core/planner/binder.h"
#include "core/vector/dictionary_cache.h"

namespace millrace {
namespace {

class ScalarCall final : public Expr {
 public:
  ScalarCall(Type type, ScalarFunction function, Exprs operands, Environment* environment)
      : Expr(type),
        function_(std::move(function)),
        operands_(std::move(operands)),
        result_(type),
        environment_(environment) {
    for (size_t i = 0; i < operands_.size(); ++i) {
      arguments_.push_back(operands_[i]->constant().value_or(Scalar{}));
      if (!operands_[i]->constant()) varying_.push_back(i);
    }
    by_label_ = varying_.size() == 1 && IsString(operands_[varying_.front()]->type());
  }

  Vector Evaluate(const Batch& batch) override {
    result_.Resize(batch.size);
    if (!by_label_) {
      EvaluateRows(batch);
      return result_.From(0);
    }
    const Vector input = operands_[varying_.front()]->Evaluate(batch);
    const std::span<const uint32_t> codes(input.codes, batch.size);
    if (result_.is_string()) {
      if (codes_.Follow(input.labels)) result_.labels->Clear();
      const uint32_t* table = codes_.Computed(
          input.labels, [&](uint32_t code) { return Store(CallOnLabel(input, code)); });
      std::ranges::transform(codes, result_.codes.begin(),
                             [&](uint32_t code) { return table[code]; });
    } else {
      const double* table = NumbersByLabel(input);
      std::ranges::transform(codes, result_.numbers.begin(),
                             [&](uint32_t code) { return table[code]; });
    }
    return result_.From(0);
  }

  Mask Test(const Batch& batch) override {
    if (!by_label_) return Expr::Test(batch);
    const Vector input = operands_[varying_.front()]->Evaluate(batch);
    const double* table = NumbersByLabel(input);
    return Mask::Where(batch.size, [&](size_t row) { return table[input.codes[row]] > 0; });
  }

 private:
  const double* NumbersByLabel(const Vector& input) {
    return numbers_.Computed(input.labels,
                             [&](uint32_t code) { return CallOnLabel(input, code).number; });
  }

  Scalar CallOnLabel(const Vector& input, uint32_t code) {
    arguments_[varying_.front()].text =
        code == kMissingCode ? std::nullopt : std::optional((*input.labels)[code]);
    return function_(arguments_, scratch_);
  }

  void EvaluateRows(const Batch& batch) {
    std::vector<Vector> inputs;
    inputs.reserve(varying_.size());
    for (const size_t i : varying_) inputs.push_back(operands_[i]->Evaluate(batch));
    if (result_.is_string()) result_.labels->Clear();
    for (size_t row = 0; row < batch.size; ++row) {
      for (size_t k = 0; k < inputs.size(); ++k) {
        const Vector& input = inputs[k];
        arguments_[varying_[k]] = input.is_string() ? Scalar{.text = input.StringAt(row)}
                                                    : Scalar{.number = input.numbers[row]};
      }
      const Scalar value = function_(arguments_, scratch_);
      if (result_.is_string()) {
        result_.codes[row] = Store(value);
      } else {
        result_.numbers[row] = value.number;
      }
    }
  }

  uint32_t Store(const Scalar& value) {
    if (!value.text) return kMissingCode;
    const uint32_t code = result_.labels->Intern(*value.text);
    const size_t held = result_.labels->MemoryBytes();
    environment_->computed_label_bytes += held - std::exchange(held_bytes_, held);
    if (environment_->computed_label_bytes > kMaxComputedLabelBytes)
      environment_->fault.Update(
          LimitExceeded("the texts that an expression makes pass the limit of 512 MiB"));
    return code;
  }

  ScalarFunction function_;
  Exprs operands_;
  std::vector<Scalar> arguments_;
  std::vector<size_t> varying_;  // The operands that are not constant.
  bool by_label_ = false;
  DictionaryCache<double> numbers_;
  DictionaryCache<uint32_t> codes_;
  Column result_;
  std::string scratch_;
  Environment* environment_;
  size_t held_bytes_ = 0;
};

}  // namespace

ExprPtr MakeScalarCall(Type type, ScalarFunction function, Exprs operands,
                       Environment* environment) {
  return std::make_unique<ScalarCall>(type, std::move(function), std::move(operands), environment);
}

}  // namespace millrace
