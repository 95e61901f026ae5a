// Expressions: a batch against its rows one by one, a condition against its values, and an
// aggregate through a whole query.

#include "core/base/simd/byte_kernels.h"
#include "core/planner/binder.h"
#include "tests/fuzz/target.h"
#include "tests/support/asking.h"

namespace millrace::fuzz {
namespace {

const Json& Parameters() {
  static const Json kParameters = Json::Parse(R"({"a": 2, "b": "EU", "l": [1, 3]})").value();
  return kParameters;
}

std::string ValueAt(const Vector& values, size_t row) {
  std::string key;
  EncodeRowKey({&values, 1}, row, key);
  return key;
}

void EvaluateOverRows(std::string_view source) {
  const Binder::Bound bound = BindExpression(
      source, SampleSchema(), {BuiltinCatalog(), Parameters(), {}, /*has_clock=*/true});
  if (!bound.ok()) return Expect(ErrorPosition(bound.status()).value_or(0) <= source.size());
  EvaluationContext context{.now = 1'790'000'000'000};
  const EvaluatorPtr evaluator = Evaluator::Create(*bound, context);
  const bool is_condition = bound->type == Type::kBool;
  const Batch all{.columns = &SampleRows().columns, .size = SampleRows().rows()};
  std::vector<std::string> singly(all.size);
  for (size_t row = 0; row < all.size; ++row) {
    const Batch one{.columns = all.columns, .offset = row, .size = 1};
    singly[row] = ValueAt(evaluator->Evaluate(one, Mask::All(1)), 0);
  }
  const Mask holds = is_condition ? evaluator->Select(all, Mask::All(all.size)) : Mask();
  const Vector together = evaluator->Evaluate(all, Mask::All(all.size));
  if (!context.fault.ok()) return;
  for (size_t row = 0; row < all.size; ++row) {
    Expect(ValueAt(together, row) == singly[row]);
    if (is_condition) Expect(holds.Has(row) == (together.numbers[row] > 0));
  }
}

void EvaluateOverGroups(std::string_view source) {
  const Json spec = Json::Object(
      {{"by", "c"}, {"agg", Json::Object({{"value", source}})}, {"params", Parameters()}});
  const absl::StatusOr<SharedPlan> plan = PlanOfQuery(spec, {SampleSchema(), 1});
  if (!plan.ok()) return;
  QueryExecutor executor(*plan);
  AddRows(executor, SampleRows());
  const absl::StatusOr<Result> result = executor.Finish();
  Expect(result.ok() ? result->frame.rows() == 5 : ErrorCode(result.status()) == "LIMIT_EXCEEDED");
}

void RunExpression(std::string_view input) {
  // An expression always comes in JSON, which is checked for this.
  if (!IsUtf8(PaddedBuffer(input).view())) return;
  EvaluateOverRows(input);
  EvaluateOverGroups(input);
}

Seeds ExpressionSeeds() {
  return {"1 + n * 3 - -$a / 2 % 3",
          "i % 7 * 2 - abs(i % 3) > n || i == 9007199254740993 || in(i, $l)",
          "sum(i) - min(i) + mean(i)",
          "n < 0 == ok && !(`n` >= 1) || c != 'EU' ? s : null",
          "coalesce(n, abs(sqrt(n)), floor(n), ceil(n), round(n, 2), mod(n, 2), max(n, 1))",
          "log(exp(pow(n, 2))) <= length(upper(s)) || in(n, $l) || in(c, $b, \"US\")",
          "replace(substr(lower(s), 2, 5), splitPart(s, '/', -1), c)",
          "startsWith(s, c) || endsWith(s, '2') || contains(s, c) || isMissing(t)",
          "like(s, '%/_U/%') && ilike(c, 'É%')",
          "year(t) + month(t) + day(t) + hour(t) + minute(t) + second(t) + weekday(t)",
          "weekStart(t) < monthStart(dayStart(hourStart(t))) || t > '2026-03-01 23:00'",
          "bucket(t, '15m') == date('2026-03-01T23:45Z') || now() - t > 5",
          "sum(n) / count() + mean(n) + stddev(n) + count(ok) + countDistinct(s)",
          "approxQuantile(n, 0.5) + p99(n) + approxDistinct(c) + length(first(s, n))"};
}

}  // namespace

Target ExpressionsTarget() { return {ExpressionSeeds, RunExpression}; }

}  // namespace millrace::fuzz
