#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/base/clock.h"
#include "native/cli/commands/watched_input.h"
#include "native/cli/output/figures.h"

namespace millrace {
namespace {

constexpr double kUsualSlices = 60;

absl::StatusOr<WindowSpec> ReadLengths(const QueryOptions& options, const WatchOptions& watching) {
  const auto text = [](const std::optional<std::string>& given) {
    return given ? Json(*given) : Json();
  };
  const Json given =
      Json::Object({{"--every", text(options.every)},
                    {"--last", text(watching.last)},
                    {"--idle", watching.idle == "off" ? Json(false) : text(watching.idle)}});
  Options reader(given, "watch");
  MR_ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(options.time_zone));
  const std::optional<TimeGrid> every = WindowSpec::ReadEvery(reader, "--every", zone);
  std::optional<double> last = reader.Duration("--last");
  const std::optional<double> idle = WindowSpec::ReadIdle(reader, "--idle");
  MR_RETURN_IF_ERROR(reader.Finish());
  if (every && !last) last = every->every * kUsualSlices;
  WindowSpec window{.query = {.zone = zone}, .idle = idle};
  MR_RETURN_IF_ERROR(window.SetLengths(every, last));
  return window;
}

std::string DescribeClock(const InputPlan& plan) {
  if (plan.options.time) return absl::StrCat("time is the column ", Quoted(*plan.options.time));
  const Survey& seen = plan.inferrer->seen();
  const auto dated = std::ranges::find_if(seen.fields(), [&](const ColumnGuess& field) {
    return seen.IsListed(field) &&
           ChooseColumn(field, {.verbatim = false}, Typing::kSample, nullptr).type == Type::kDate;
  });
  if (dated == seen.fields().end()) return "time is arrival";
  return absl::StrCat("time is arrival; for the records' own, add --time ",
                      NameAsExpression(dated->name));
}

class LocalWindowReader final : public WindowReader {
 public:
  LocalWindowReader(QueryOptions options, bool on_screen)
      : options_(std::move(options)), on_screen_(on_screen) {}

  ~LocalWindowReader() override {
    if (open_ != nullptr) open_->input().Stop();
  }

  absl::Status Open(const WatchOptions& watching) {
    MR_ASSIGN_OR_RETURN(window_, ReadLengths(options_, watching));
    QueryOptions asked = options_;
    asked.every.reset();
    if (asked.aggregates.empty()) asked.aggregates = {"count()"};
    MR_ASSIGN_OR_RETURN(const QueryFlags flags, QueryFlags::FromOptions(asked));
    Json more = Json::Object();
    if (const auto& ahead = watching.max_ahead)
      more.Add("maxAhead", ahead == "off" ? Json(false) : Json(*ahead));
    MR_ASSIGN_OR_RETURN(plan_, InputPlan::Create(options_, flags, Typing::kLive, more));
    MR_ASSIGN_OR_RETURN(open_, OpenInput::Create(options_, Liveness{true, watching.reconnect}));
    MR_ASSIGN_OR_RETURN(reader_, ParallelReader::Create(plan_, {}));
    watched_.emplace(plan_, *open_, *reader_, on_screen_);

    window_.query = flags.query;
    window_.max_groups = watching.max_groups;
    read_.modifiers = std::exchange(window_.query.modifiers, {});
    const auto add = [&](runtime::Engine& engine) {
      return engine.AddWindow(reader_->stream(), window_, 0);
    };
    MR_RETURN_IF_ERROR(
        reader_->engine().Run(add, [&](runtime::Id id) { window_id_ = id; }).status());
    MR_RETURN_IF_ERROR(Ask(read_).status());

    std::future<void> begun = begun_.get_future();
    decoding_ = std::jthread([this] { Decode(); });
    begun.wait();
    // There is nothing to show of a run that has failed before its first record.
    if (ended_.stop_requested()) MR_RETURN_IF_ERROR(outcome_);
    if (!window_.slicing.running())
      clock_ = reader_->With([&](const auto& /*stats*/) { return DescribeClock(plan_); });
    if (!on_screen_ && !clock_.empty()) watched_->Tell(clock_);
    return absl::OkStatus();
  }

  std::stop_token ended() const override { return ended_.get_token(); }
  Signals& signals() override { return *open_->signals(); }

  absl::StatusOr<WindowResult> Read(size_t slices) override {
    WindowResult reading{.keys = window_.query.keys.size()};
    MR_RETURN_IF_ERROR(ReadWindow(slices, reading));
    std::vector<std::string> facts = DescribeLeftOut();
    if (!clock_.empty()) facts.push_back(clock_);
    watched_->Describe(ended_.stop_requested(), facts, reading);
    return reading;
  }

  absl::StatusOr<ExitStatus> Conclude() override {
    decoding_.join();
    MR_RETURN_IF_ERROR(outcome_);
    MR_ASSIGN_OR_RETURN(const ExitStatus status, watched_->Conclude());
    const std::vector<std::string> left_out = DescribeLeftOut();
    if (!left_out.empty() && !options_.quiet)
      Log("left out of the window: " + absl::StrJoin(left_out, ", "));
    return status;
  }

 private:
  void Decode() {
    std::once_flag once;
    const auto begin = [&] { std::call_once(once, [&] { begun_.set_value(); }); };
    std::atomic<bool> has_records = false;
    const auto stored = [&](uint64_t /*turn*/, const Result& /*rows*/) {
      if (!has_records && reader_->Statistics().total.coverage.records > 0) has_records = true;
      if (has_records) begin();
      return absl::OkStatus();
    };
    outcome_ = reader_->Run(open_->input(), {.stored = stored});
    ended_.request_stop();
    begin();
  }

  absl::StatusOr<Result> Ask(const ReadSpec& read) {
    const auto call = [&](runtime::Engine& engine) {
      return engine.Read(window_id_, read, WallClockMs());
    };
    MR_ASSIGN_OR_RETURN(runtime::Answer answer, reader_->engine().Run(call));
    return std::move(answer.result);
  }

  absl::Status ReadWindow(size_t slices, WindowResult& reading) {
    MR_ASSIGN_OR_RETURN(reading.result, Ask(read_));
    last_info_ = reading.result.info;
    // Any group that was left out could have been the first of them.
    if (last_info_.left_out.overflow > 0 && !options_.lenient) {
      return LimitExceeded(Counted(last_info_.left_out.overflow, "row"),
                           " found no room in the window, so its figures would be wrong; group by "
                           "less, raise --max-groups, or go on without them with --lenient");
    }
    reading.start = last_info_.start;
    reading.end = last_info_.end;
    reading.shows_span = !window_.slicing.running();
    const Slicing& slicing = window_.slicing;
    if (slices == 0 || slicing.running() || IsMissing(reading.end)) return absl::OkStatus();
    MR_ASSIGN_OR_RETURN(
        const Result series,
        Ask({.slices = {.series = true, .newest = static_cast<int64_t>(slices)}, .time_name = ""}));
    SortIntoSlices(series,
                   {slicing.SliceOf(series.info.start), slicing.SliceOf(series.info.end) - 1},
                   reading);
    return absl::OkStatus();
  }

  // A series has the slice's start before the columns of a plain reading.
  void SortIntoSlices(const Result& series, SliceRange range, WindowResult& reading) const {
    const std::vector<double>& starts = series.frame.columns.front()->numbers;
    RecordBatch rest = series.frame;
    rest.columns.erase(rest.columns.begin());
    const std::vector<std::string> groups = JsonRows(reading.result.schema, rest, reading.keys);
    const Column& values = *rest.columns[reading.keys];
    if (values.is_string()) return;
    for (size_t row = 0; row < values.size(); ++row) {
      std::vector<double>& line = reading.slices[groups[row]];
      line.resize(range.last - range.first + 1, kMissing);
      if (!values.Has(row)) continue;
      line[window_.slicing.SliceOf(starts[row]) - range.first] =
          values.is_float() ? values.numbers[row] : static_cast<double>(values.IntegerAt(row));
    }
  }

  std::vector<std::string> DescribeLeftOut() const {
    const StreamMetrics metrics = reader_->Statistics().total;
    const uint64_t future = window_.slicing.running() ? 0 : metrics.counters[Counter::kFuture];
    std::vector<std::string> parts;
    for (const auto& [count, reason] :
         {std::pair(last_info_.left_out.late, " late"),
          {last_info_.left_out.no_time, " with no time"},
          {future, " in the future (see --max-ahead)"},
          {last_info_.ahead, " too far ahead of the rest (see --max-ahead)"},
          {last_info_.left_out.overflow, " past the limit on groups"}}) {
      if (count > 0) parts.push_back(Counted(count, "row") + reason);
    }
    return parts;
  }

  const QueryOptions options_;
  const bool on_screen_;
  InputPlan plan_;
  std::unique_ptr<ParallelReader> reader_;
  std::unique_ptr<OpenInput> open_;
  WindowSpec window_;
  runtime::Id window_id_ = 0;
  ReadSpec read_;
  std::string clock_;
  ResultInfo last_info_;
  std::optional<WatchedInput> watched_;

  std::promise<void> begun_;
  std::stop_source ended_;
  absl::Status outcome_;
  std::jthread decoding_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WindowReader>> WindowReader::OverSources(
    const QueryOptions& options, const WatchOptions& watching, bool on_screen) {
  auto watched = std::make_unique<LocalWindowReader>(options, on_screen);
  MR_RETURN_IF_ERROR(watched->Open(watching));
  return watched;
}

}  // namespace millrace
