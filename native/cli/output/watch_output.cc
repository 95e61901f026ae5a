#include "native/cli/output/watch_output.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/base/clock.h"
#include "native/base/terminal_text.h"
#include "native/cli/output/dashboard.h"
#include "native/cli/output/printer.h"

namespace millrace {
namespace {

// It draws on the terminal's other screen, where a resize cannot leave old lines behind.
class ScreenOutput final : public WatchOutput {
 public:
  explicit ScreenOutput(Signals& signals)
      : signals_(signals), dashboard_(WantsColour(STDOUT_FILENO)) {
    signals_.OnPause([this](bool pausing) {
      const std::scoped_lock lock(mutex_);
      paused_ = pausing;
      Leave();
    });
  }

  ~ScreenOutput() override {  // NOLINT(bugprone-exception-escape): only if memory runs out.
    signals_.OnPause(nullptr);
    Leave();
  }

  size_t slices() const override { return Dashboard::kLongestSparkline; }

  absl::Status Show(const WindowResult& reading) override {
    const TerminalSize size = SizeOfTerminal(STDOUT_FILENO);
    const std::string text =
        absl::StrJoin(dashboard_.Draw(reading, size, SteadyClockMs()), "\x1B[K\n");
    const std::scoped_lock lock(mutex_);
    if (paused_) return absl::OkStatus();
    constexpr std::string_view kEnter = "\x1B[?1049h\x1B[?25l";
    return WriteAll(stdout, {absl::StrCat(std::exchange(entered_, true) ? "" : kEnter, "\x1B[H",
                                          text, "\x1B[J")});
  }

  absl::Status Finish(const WindowResult& reading) override {
    const std::scoped_lock lock(mutex_);
    Leave();
    WindowResult plain = reading;
    plain.troubles.clear();
    const TerminalSize endless{SizeOfTerminal(STDOUT_FILENO).columns, SIZE_MAX};
    return WriteAll(stdout,
                    {absl::StrJoin(dashboard_.Draw(plain, endless, SteadyClockMs()), "\n"), "\n"});
  }

 private:
  void Leave() {
    if (std::exchange(entered_, false)) WriteAll(stdout, {"\x1B[?25h\x1B[?1049l"}).IgnoreError();
  }

  Signals& signals_;
  Dashboard dashboard_;
  std::mutex mutex_;
  bool entered_ = false;
  bool paused_ = false;
};

class TextOutput final : public WatchOutput {
 public:
  TextOutput(std::string_view format, bool keeps_formulas)
      : format_(format), printer_(Printer::Create(format, stdout, keeps_formulas)) {}

  absl::Status Show(const WindowResult& reading) override {
    const Result& result = reading.result;
    std::string line = absl::StrCat(
        R"({"end":)", Json(reading.end).Write(),
        reading.partial
            ? absl::StrCat(R"(,"start":)", Json(reading.start).Write(), R"(,"partial":true)")
            : "",
        R"(,"rows":[)", absl::StrJoin(JsonRows(result.schema, result.frame), ","), "]",
        reading.warnings.empty() ? "" : R"(,"warnings":)" + Json::Array(reading.warnings).Write(),
        "}\n");
    if (line == last_line_) return absl::OkStatus();
    last_line_ = std::move(line);
    if (format_ == "ndjson") return WriteAll(stdout, {last_line_});

    if (reading.partial && !std::exchange(told_of_gap_, true)) Log(DescribeSpan(reading));

    // The other formats have only rows, so each row says which reading it is from.
    Result dated;
    dated.schema.SetZone(result.schema.zone());
    MR_RETURN_IF_ERROR(
        dated.schema.Add(result.schema.Find("end") ? "window end" : "end", Type::kDate));
    dated.frame = RecordBatch(dated.schema.types());
    dated.frame.columns.front()->numbers.assign(result.frame.rows(), reading.end);
    for (size_t i = 0; i < result.schema.size(); ++i) {
      MR_RETURN_IF_ERROR(dated.schema.Add(result.schema.names()[i], result.schema.types()[i]));
      dated.frame.columns.push_back(result.frame.columns[i]);
    }
    if (!columns_.empty() && columns_ != dated.schema.names())
      return BadInput("the window's columns have changed, which only --output ndjson can follow");
    columns_ = dated.schema.names();
    return printer_->Print(dated, dated.frame.rows());
  }

  absl::Status Finish(const WindowResult& reading) override {
    MR_RETURN_IF_ERROR(Show(reading));
    return printer_->Finish();
  }

 private:
  std::string format_;
  std::unique_ptr<Printer> printer_;
  std::string last_line_;
  bool told_of_gap_ = false;
  std::vector<std::string> columns_;
};

}  // namespace

std::unique_ptr<WatchOutput> WatchOutput::OnScreen(Signals& signals) {
  return std::make_unique<ScreenOutput>(signals);
}
std::unique_ptr<WatchOutput> WatchOutput::AsText(std::string_view format, bool keeps_formulas) {
  return std::make_unique<TextOutput>(format, keeps_formulas);
}

}  // namespace millrace
