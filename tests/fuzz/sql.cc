// SQL: any text is refused with a place in it, or gives a plan that can be sent and run. As a view,
// it can be fed, saved, restored and read.

#include "core/base/archive.h"
#include "core/parser/sql/parser.h"
#include "core/planner/sql/sql_planner.h"
#include "core/runtime/live/view.h"
#include "tests/fuzz/target.h"
#include "tests/support/asking.h"

namespace millrace::fuzz {
namespace {

constexpr uint64_t kQueryBytes = 8 * kMiB;
constexpr int kMostSteps = 200;

void ExpectPlace(const absl::Status& fault, std::string_view text) {
  Expect(ErrorCode(fault) == "LIMIT_EXCEEDED" ||
         ErrorPosition(fault).value_or(SIZE_MAX) <= text.size());
}

// Joins can multiply even a few rows beyond any patience, so it is given only so many steps.
void Execute(const QueryPlan& plan, std::vector<Snapshot> tables) {
  WireWriter saved;
  Archive(plan, saved);
  const std::string bytes = std::move(saved).Take();
  WireReader reader(bytes);
  const auto loaded = std::make_shared<QueryPlan>();
  Unarchive(reader, *loaded);
  Expect(reader.done());

  QueryExecutor executor(loaded, std::move(tables));
  executor.SetLimit(kQueryBytes);
  for (int step = 0; step < kMostSteps; ++step) {
    const QueryExecutor::Stop stop = executor.Run();
    if (stop == QueryExecutor::Stop::kExchange) executor.EndExchange();
    if (stop != QueryExecutor::Stop::kEnd) continue;
    const absl::StatusOr<Result> result = executor.Finish();
    if (!result.ok()) return;
    Expect(result->schema.size() == plan.names.size());
    Expect(RowsOf(result->frame).size() == result->frame.rows());
    return;
  }
}

StreamSpecPtr SampleStream() {
  Json columns = Json::Object();
  for (size_t i = 0; i < SampleSchema().size(); ++i)
    columns.Add(SampleSchema().names()[i], TypeName(SampleSchema().types()[i]));
  return std::make_shared<StreamSpec>(
      *StreamSpec::Parse(Json::Object({{"name", "r"}, {"columns", columns}})));
}

void KeepUp(const SqlSpec& spec, const runtime::View::Output& output) {
  static const StreamSpecPtr kStream = SampleStream();
  const auto create = [&] { return runtime::View::Create({.sql = spec}, {{kStream}}, output); };
  const absl::StatusOr<std::unique_ptr<runtime::View>> first = create();
  if (!first.ok() || (*first)->plan().mode != LivePlan::Mode::kKeptUp) return;
  const auto feed = [](runtime::View& view) {
    SampleRows().ForEachBatch([&](const Batch& batch) { view.Add(0, batch, 0); });
    return view.fault().ok();
  };
  (*first)->Begin(std::vector<runtime::View::Past>(1), 0);
  if (!feed(**first)) return;
  const std::unique_ptr<runtime::View> second = *create();
  Expect(second->Restore((*first)->Save()));
  second->End(0);
  if (!second->fault().ok() || !feed(*second) || output) return;
  if (absl::StatusOr<runtime::View::Reading> reading = second->Read(0); reading.ok())
    Execute(reading->plan, std::move(reading->tables));
}

void RunSql(std::string_view input) {
  const SqlSpec spec{std::string(input), Json::Object({{"a", 2}, {"b", "EU"}})};
  const absl::StatusOr<sql::Statement> statement = sql::Parse(spec.text);
  if (!statement.ok()) return ExpectPlace(statement.status(), input);
  const sql::Catalog catalog{{{"r", {SampleSchema(), 1}}}};
  sql::FindTableUses(*statement, spec, catalog, BuiltinCatalog()).IgnoreError();
  const absl::StatusOr<QueryPlan> plan = sql::Plan(*statement, spec, catalog, 0, BuiltinCatalog());
  if (!plan.ok()) return ExpectPlace(plan.status(), input);
  Execute(*plan, {Snapshot::Of(SampleRows())});
  KeepUp(spec, nullptr);
  KeepUp(spec, [](const RecordBatch& rows) { Expect(RowsOf(rows).size() == rows.rows()); });
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): most take several lines.
Seeds SqlSeeds() {
  return {
      "SELECT DISTINCT ON (c) * EXCLUDE (s), n + 1 AS m, m * $a FROM r WHERE ok AND c <> $b ORDER "
      "BY c, 2 DESC NULLS FIRST LIMIT 3 OFFSET 1",
      "FROM r SELECT c, count(DISTINCT i) FILTER (WHERE n > 0), median(n), string_agg(s, ',' ORDER "
      "BY t) GROUP BY ALL HAVING sum(i) IS NOT NULL",
      "WITH w(a, b) AS (VALUES (1, 'x'), (2, NULL)) SELECT a FROM w UNION ALL SELECT i FROM r /* "
      "both */ ORDER BY ALL; -- done",
      "SELECT CASE WHEN n BETWEEN 1 AND 2 THEN s || 'é' ELSE TRY_CAST(i // 2 AS VARCHAR) END, s "
      "ILIKE '%u_' ESCAPE '!', i NOT IN (1, NULL) FROM r",
      "SELECT t + INTERVAL 1 DAY, t AT TIME ZONE 'Europe/Paris', date_trunc('week', t)::DATE, "
      "extract(hour FROM t), strftime(t, '%Y %b'), DATE '2026-01-31' FROM r",
      "SELECT regexp_replace(s, '(\\d)', '<\\1>', 'g'), s ~ 'a.*', json_extract_string(s, "
      "'$.a[0]'), substring(s FROM 2 FOR 3), lpad(c, 5, '0') FROM r",
      "SELECT lag(n, 2, 0) OVER w, sum(n) OVER (w ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING), "
      "avg(i) OVER (ORDER BY t RANGE INTERVAL '1 hour' PRECEDING) FROM r WINDOW w AS (PARTITION BY "
      "c ORDER BY t) QUALIFY rank() OVER w < 3",
      "SELECT * FROM r a FULL JOIN r b USING (c) LEFT JOIN r d ON d.n < a.n SEMI JOIN r e ON e.i = "
      "b.i",
      "SELECT a.n, b.n FROM r a ASOF LEFT JOIN r b ON a.c = b.c AND a.t > b.t, (SELECT 1) one",
      "SELECT (SELECT max(n) FROM r), c IN (SELECT s FROM r) FROM r WHERE NOT EXISTS (FROM r WHERE "
      "n > 9)",
      "SELECT window_start, window_end, increase(n), p99(n) FROM hop(r, t, INTERVAL '1 minute', "
      "INTERVAL '3 minutes') GROUP BY 1, 2",
      "EXPLAIN FROM session(r, t, INTERVAL '5 seconds', (c, ok)) x JOIN tumble(r, t, INTERVAL 1 "
      "MONTH) y USING (window_start)",
      "SELECT a.c, sum(b.n), count(DISTINCT b.s) FROM r a LEFT JOIN r b ON a.c = b.c AND b.t "
      "BETWEEN a.t - INTERVAL 1 DAY AND a.t WHERE a.t > now() - INTERVAL 1 HOUR GROUP BY 1",
      "SELECT avg(m) FROM (SELECT max(n - p) AS m FROM session((SELECT *, lag(n) OVER (PARTITION "
      "BY c ORDER BY t) AS p FROM r), t, INTERVAL 1 MINUTE, c) GROUP BY c, window_start)",
      "FROM tumble(r, t, INTERVAL 1 DAY) QUALIFY row_number() OVER (PARTITION BY window_start, c "
      "ORDER BY n DESC) <= 2",
      "DESCRIBE SELECT \"n\", r.s.a[1], 1e3, .5, 'it''s' FROM recent(r, t, INTERVAL '1 hour') r"};
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace

Target SqlTarget() { return {SqlSeeds, RunSql}; }

}  // namespace millrace::fuzz
