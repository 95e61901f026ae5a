#include "native/cli/output/dashboard.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/time/calendar.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/cli/output/figures.h"
#include "native/cli/output/table_layout.h"

namespace millrace {
namespace {

constexpr size_t kShortestSparkline = 8;
constexpr double kRateOverMs = 2000;
constexpr double kQuietAfterMs = 3000;

constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kYellow = "33";
constexpr std::string_view kCyan = "36";

double Height(const Column& column, size_t row) {
  if (column.is_float()) return column.numbers[row];
  return column.Has(row) ? static_cast<double>(column.IntegerAt(row)) : kMissing;
}

}  // namespace

std::string Sparkline(std::span<const double> values) {
  constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  Bounds bounds{0, 0};
  for (const double value : values) bounds.Include(std::isfinite(value) ? value : 0);
  std::string line;
  for (const double value : values) {
    const double share = (value / 2 - bounds.min / 2) / (bounds.max / 2 - bounds.min / 2);
    const auto height =
        std::lround((share > 0 ? std::min(share, 1.0) : 0) * (std::size(kBars) - 1));
    line += IsMissing(value) ? " " : kBars[height];
  }
  return line;
}

std::string DescribeSpan(const WindowResult& reading) {
  const std::string since =
      IsMissing(reading.start) ? ""
                               : "since " + FormatDate(reading.start, reading.result.schema.zone());
  return reading.partial ? absl::StrCat("partial: it has only the rows ", since) : since;
}

std::vector<std::string> Dashboard::Draw(const WindowResult& reading, TerminalSize size,
                                         double now_ms) {
  const Result& result = reading.result;
  // Writing in the last column would make some terminals wrap.
  const size_t width = size.columns - 1;
  const size_t room = size.rows - std::min(size.rows, 2 + reading.troubles.size());
  const size_t rows =
      result.frame.rows() <= room ? result.frame.rows() : room - std::min<size_t>(room, 1);
  TableLayout layout(/*digits=*/6);
  layout.Widen(result, rows);
  layout.Fit(width - std::min(width, kShortestSparkline + 2));
  const size_t spark_width =
      std::min(kLongestSparkline, width - std::min(width, layout.width() + 2));

  std::vector<uint32_t> shown(rows);
  std::iota(shown.begin(), shown.end(), 0);
  const std::vector<std::string> groups =
      JsonRows(result.schema, result.frame.Gather(shown), reading.keys);
  Remember(reading, groups, now_ms);

  std::vector<std::string> lines = {Styled(kBold, Cropped(layout.Heading(), width))};
  for (size_t row = 0; row < rows; ++row) {
    std::string& line = lines.emplace_back(Cropped(layout.Row(result, row), width));
    const auto& lines_of_groups = reading.slices.empty() ? history_ : reading.slices;
    const auto found = lines_of_groups.find(groups[row]);
    if (found == lines_of_groups.end() || spark_width < kShortestSparkline) continue;
    const std::span<const double> values = found->second;
    line.append(layout.width() + 2 - std::min(layout.width(), DisplayWidth(line)), ' ');
    line += Styled(kCyan, Sparkline(values.last(std::min(values.size(), spark_width))));
  }
  if (rows < result.frame.rows()) {
    const std::string more =
        absl::StrCat("and ", result.frame.rows() - rows, " more; --sort chooses which come first");
    lines.push_back(Styled(kFaint, Cropped(more, width)));
  }
  for (const std::string& trouble : reading.troubles)
    lines.push_back(Styled(kYellow, Cropped(ForTerminal(trouble), width)));
  lines.push_back(Styled(kFaint, Cropped(ForTerminal(Health(reading, now_ms)), width)));
  lines.resize(std::min(lines.size(), size.rows));
  return lines;
}

void Dashboard::Remember(const WindowResult& reading, const std::vector<std::string>& groups,
                         double now_ms) {
  if (ticks_.empty() || ticks_.back().rows_in != reading.rows_in) last_row_ms_ = now_ms;
  // A server that restarts may count from less.
  if (!ticks_.empty() && reading.rows_in < ticks_.back().rows_in) ticks_.clear();
  ticks_.push_back({now_ms, reading.rows_in});
  while (ticks_.size() > 2 && now_ms - ticks_.front().ms > kRateOverMs) ticks_.pop_front();

  const Columns& columns = reading.result.frame.columns;
  if (reading.keys >= columns.size() || columns[reading.keys]->is_string()) return;
  const bool due = now_ms >= next_sample_ms_;
  if (due) next_sample_ms_ = now_ms + kSecondMs;
  std::map<std::string, std::vector<double>> earlier = std::exchange(history_, {});
  for (size_t row = 0; row < groups.size(); ++row) {
    std::vector<double>& values = history_[groups[row]] = std::move(earlier[groups[row]]);
    if (due || values.empty()) values.emplace_back();
    if (values.size() > kLongestSparkline) values.erase(values.begin());
    values.back() = Height(*columns[reading.keys], row);
  }
}

std::string Dashboard::Health(const WindowResult& reading, double now_ms) const {
  std::vector<std::string> parts = {Counted(reading.rows_in, "row")};
  const double seconds = (now_ms - ticks_.front().ms) / kSecondMs;
  if (now_ms - last_row_ms_ >= kQuietAfterMs) {
    parts.push_back(
        absl::StrCat("quiet for ", std::lround((now_ms - last_row_ms_) / kSecondMs), " s"));
  } else if (seconds > 0) {
    parts.push_back(
        Roughly(static_cast<double>(reading.rows_in - ticks_.front().rows_in) / seconds) + "/s");
  }
  if (reading.shows_span && (reading.partial || !IsMissing(reading.start)))
    parts.push_back(DescribeSpan(reading));
  parts.insert(parts.end(), reading.facts.begin(), reading.facts.end());
  return absl::StrJoin(parts, " · ");
}

std::string Dashboard::Styled(std::string_view style, std::string_view text) const {
  return colour_ ? absl::StrCat("\x1B[", style, "m", text, "\x1B[0m") : std::string(text);
}

}  // namespace millrace
