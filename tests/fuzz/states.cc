// What Millrace writes for itself to read: sketches, partial results, checkpoints and packed rows.
// Whatever is accepted must also be safe to merge, add to and read.

#include <array>

#include "core/execution/operators/query.h"
#include "core/execution/window/window.h"
#include "core/function/sketch/distinct_sketch.h"
#include "core/storage/packed_rows.h"
#include "tests/fuzz/target.h"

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
      R"x({"agg": {"a": "sum(n)", "b": "p99(n)", "d": "approxDistinct(s)", "e": "min(n)"}})x",
      R"x({"sort": ["s", "-n"], "limit": 3})x",
      R"x({"by": "c", "every": "1s", "last": "5s", "agg": {"a": "rate()", "b": "p50(n)",
          "d": "approxDistinct(n)"}})x",
  });
  return kQuestions;
}

std::unique_ptr<Query> SampleQuery(size_t index, int times) {
  auto query = Query::Create(Questions()[index], SampleSchema(), kTimeColumn).value();
  for (int i = 0; i < times; ++i)
    SampleRows().ForEachBatch(
        [&](const Batch& batch) { query->Add(batch, Mask::All(batch.size)); });
  return query;
}

void AddSample(Window& window, int times) {
  for (int i = 0; i < times; ++i) {
    SampleRows().ForEachBatch(
        [&](const Batch& batch) { window.Add(batch, Mask::All(batch.size), kNow, kNow); });
  }
}

std::unique_ptr<Window> SampleWindow(int times) {
  auto window = Window::Create(Questions().back(), SampleSchema(), kTimeColumn).value();
  AddSample(*window, times);
  return window;
}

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
    [](int times) { return SampleQuery(kIndex, times)->TakePartial().value(); },
    [](std::string_view bytes) {
      const std::string own = SampleQuery(kIndex, 1)->TakePartial().value();
      const std::array<std::string_view, 3> partials = {bytes, own, bytes};
      ExpectWhole(SampleQuery(kIndex, 0)->Finish(std::span(partials).first(1)));
      ExpectWhole(SampleQuery(kIndex, 0)->Finish(partials));
    }};

constexpr Form kWindowPartial = {
    [](int times) {
      const std::unique_ptr<Window> window = SampleWindow(times);
      return window->Partial({.shape = {.series = true}}, window->SpanAt(kNow, false)).value();
    },
    [](std::string_view bytes) {
      const std::unique_ptr<Window> window = SampleWindow(1);
      for (const bool series : {false, true}) {
        const ReadSpec read{.shape = {.series = series}, .fill = series};
        ExpectWhole(window->Finish(read, window->SpanAt(kNow, false), kNow, {&bytes, 1}));
      }
    }};

constexpr Form kCheckpoint = {[](int times) { return SampleWindow(times)->Save(); },
                              [](std::string_view bytes) {
                                const std::unique_ptr<Window> window = SampleWindow(0);
                                if (!window->Restore(bytes).ok()) return;
                                ExpectWhole(window->Read({}, kNow));
                                AddSample(*window, 1);
                                ExpectWhole(window->Read({}, kNow));
                                Expect(SampleWindow(0)->Restore(window->Save()).ok());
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
