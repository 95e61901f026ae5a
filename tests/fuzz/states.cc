// What Millrace writes for itself to read: sketches, partial results, checkpoints and packed rows.
// Whatever is accepted must also be safe to merge, add to and read.

#include <array>

#include "core/function/sketch/distinct_sketch.h"
#include "core/storage/packed_rows.h"
#include "tests/fuzz/target.h"
#include "tests/support/asking.h"

namespace millrace::fuzz {
namespace {

constexpr double kNow = 1'790'000'003'000;
constexpr size_t kTimeColumn = 1;

// Enough rows for each sketch to leave its exact form.
constexpr int kManyTimes = 30;

const std::vector<Json>& Questions() {
  static const std::vector<Json> kQuestions = ParseEach({
      R"x({"by": ["c", "ok"], "agg": {"a": "count()", "b": "mean(n)", "d": "max(s)", "e": "stddev(n)",
          "f": "last(s)", "g": "countDistinct(n)"}})x",
      R"x({"agg": {"a": "sum(n)", "b": "p99(n)", "d": "approxDistinct(s)", "e": "min(n)",
          "f": "sum(i)"}})x",
      R"x({"sort": ["s", "-n"], "limit": 3})x",
      R"x({"by": "c", "every": "1s", "last": "5s", "agg": {"a": "rate()", "b": "p50(n)",
          "d": "approxDistinct(n)"}})x",
  });
  return kQuestions;
}

TableInfo SampleTable() { return {SampleSchema(), kTimeColumn}; }

SharedPlan SampleQuery(size_t index) {
  return PlanOfQuery(Questions()[index], SampleTable()).value();
}

std::string SamplePartial(size_t index, int times) {
  QueryExecutor scan(SampleQuery(index));
  for (int i = 0; i < times; ++i) AddRows(scan, SampleRows(), i * SampleRows().rows());
  return scan.TakePartials(1).value().front();
}

class SampleWindow {
 public:
  explicit SampleWindow(int times) : window_(Plan(false)) {
    agreed_.dictated = kNow;
    Add(times);
  }

  void Add(int times) {
    for (int i = 0; i < times; ++i) AddRows(window_, SampleRows(), kTimeColumn, agreed_);
  }

  std::string Save() const { return window_.Save(); }

  bool Restore(std::string_view bytes) {
    if (!window_.Restore(bytes).ok()) return false;
    window_.StandAt(kNow, kNow);
    return true;
  }

  std::unique_ptr<QueryExecutor> Read(bool series) {
    return std::make_unique<QueryExecutor>(Plan(series), window_, WindowTime{kNow, kNow, kNow});
  }

 private:
  static SharedPlan Plan(bool series) {
    return PlanOfReading(Questions().back(), SampleTable(),
                         {.slices = {.series = series, .fill = series}});
  }

  Window window_;
  AgreedTime agreed_;
};

void ExpectWhole(const absl::StatusOr<Result>& result) {
  if (!result.ok()) return;
  for (const auto& column : result->frame.columns) Expect(column->size() == result->frame.rows());
  Expect(RowsOf(result->frame).size() == result->frame.rows());
}

struct Form {
  std::string (*write)(int times);
  void (*read)(std::string_view bytes);
};

template <size_t kIndex>
constexpr Form kQueryPartial = {
    [](int times) { return SamplePartial(kIndex, times); },
    [](std::string_view view) {
      const std::string bytes(view);
      for (const auto& partials :
           {std::vector{bytes}, std::vector{bytes, SamplePartial(kIndex, 1), bytes}}) {
        QueryExecutor merge(SampleQuery(kIndex));
        ExpectWhole(MergeAndFinish(merge, partials));
      }
    }};

constexpr Form kWindowPartial = {
    [](int times) { return SampleWindow(times).Read(true)->TakePartials(1).value().front(); },
    [](std::string_view bytes) {
      SampleWindow window(1);
      for (const bool series : {false, true})
        ExpectWhole(MergeAndFinish(*window.Read(series), {std::string(bytes)}));
    }};

constexpr Form kCheckpoint = {[](int times) { return SampleWindow(times).Save(); },
                              [](std::string_view bytes) {
                                SampleWindow window(0);
                                if (!window.Restore(bytes)) return;
                                ExpectWhole(window.Read(false)->Finish());
                                window.Add(1);
                                ExpectWhole(window.Read(false)->Finish());
                                Expect(SampleWindow(0).Restore(window.Save()));
                              }};

constexpr Form kSketch = {[](int times) {
                            DistinctSketch sketch;
                            for (int i = 0; i < 10 * times; ++i) sketch.Add(HashNumber(i));
                            return sketch.ToBytes();
                          },
                          [](std::string_view bytes) {
                            absl::StatusOr<DistinctSketch> sketch =
                                DistinctSketch::FromBytes(bytes);
                            if (!sketch.ok()) return;
                            const double estimate = sketch->Estimate();
                            Expect(estimate >= 0 && sketch->ToBytes() == bytes);
                            sketch->Merge(DistinctSketch(*sketch));
                            Expect(sketch->Estimate() == estimate);
                            sketch->Add(HashNumber(-1));
                            Expect(DistinctSketch::FromBytes(sketch->ToBytes()).ok());
                          }};

constexpr Form kPackedRows = {[](int /*times*/) { return PackRows(SampleRows()); },
                              [](std::string_view bytes) {
                                const auto rows = UnpackRows(bytes, SampleSchema().types());
                                if (!rows.ok()) return;
                                const auto again =
                                    UnpackRows(PackRows(*rows), SampleSchema().types());
                                Expect(again.ok() && RowsOf(*again) == RowsOf(*rows));
                              }};

constexpr std::array kForms = {kQueryPartial<0>, kQueryPartial<1>, kQueryPartial<2>, kWindowPartial,
                               kCheckpoint,      kSketch,          kPackedRows};

void RunStates(std::string_view input) {
  const Form& form = kForms[TakeChoice(input, kForms.size())];
  form.read(input);
}

Seeds StateSeeds() {
  Seeds seeds;
  for (size_t choice = 0; choice < kForms.size(); ++choice) {
    for (const int times : {1, kManyTimes, 5 * kManyTimes})
      seeds.push_back(static_cast<char>(choice) + kForms[choice].write(times));
  }
  return seeds;
}

}  // namespace

Target StatesTarget() { return {StateSeeds, RunStates}; }

}  // namespace millrace::fuzz
