// Expressions: a batch against its rows one by one, a condition against its values, and an
// aggregate through a whole query.

#include "core/base/simd/byte_kernels.h"
#include "core/execution/operators/query.h"
#include "core/planner/binder.h"
#include "tests/fuzz/target.h"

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
  Environment environment{Parameters(), 1'790'000'000'000};
  const absl::StatusOr<ExprPtr> compiled = Compile(source, SampleSchema(), environment);
  if (!compiled.ok()) return Expect(ErrorPosition(compiled.status()).value_or(0) <= source.size());
  Expr& expr = **compiled;
  const Batch all{.columns = &SampleRows().columns, .size = SampleRows().rows()};
  std::vector<std::string> singly(all.size);
  for (size_t row = 0; row < all.size; ++row)
    singly[row] = ValueAt(expr.Evaluate({.columns = all.columns, .offset = row, .size = 1}), 0);
  const Mask holds = expr.type() == Type::kBool ? expr.Test(all) : Mask();
  const Vector together = expr.Evaluate(all);
  if (!environment.fault.ok()) return;
  for (size_t row = 0; row < all.size; ++row) {
    Expect(ValueAt(together, row) == singly[row]);
    if (expr.type() == Type::kBool) Expect(holds.Has(row) == (together.numbers[row] > 0));
  }
}

void EvaluateOverGroups(std::string_view source) {
  const Json spec = Json::Object(
      {{"by", "c"}, {"agg", Json::Object({{"value", source}})}, {"params", Parameters()}});
  const auto query = Query::Create(spec, SampleSchema(), 1);
  if (!query.ok()) return;
  SampleRows().ForEachBatch(
      [&](const Batch& batch) { (*query)->Add(batch, Mask::All(batch.size)); });
  const absl::StatusOr<Result> result = (*query)->TakeResult();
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
