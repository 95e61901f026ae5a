#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "native/cli/commands/window_reader.h"
#include "native/cli/output/terminal.h"

namespace millrace {

// One character a value, from a floor of zero or of the least value. A missing one is a gap.
std::string Sparkline(std::span<const double> values);

// What the window really covers, such as "since 2026-01-31T10:00:00Z".
std::string DescribeSpan(const WindowResult& reading);

// Lays out readings of a window: a table with a sparkline for each group, and a line of health.
class Dashboard {
 public:
  static constexpr size_t kLongestSparkline = 60;

  explicit Dashboard(bool colour) : colour_(colour) {}

  // Lines that fit `size`. `now_ms` never goes back.
  std::vector<std::string> Draw(const WindowResult& reading, TerminalSize size, double now_ms);

 private:
  struct Tick {
    double ms;
    uint64_t rows_in;
  };

  void Remember(const WindowResult& reading, const std::vector<std::string>& groups, double now_ms);
  std::string Health(const WindowResult& reading, double now_ms) const;
  std::string Styled(std::string_view style, std::string_view text) const;

  bool colour_;

  // Where there are no slices, a sparkline is of the values shown, one a second.
  std::map<std::string, std::vector<double>> history_;
  std::deque<Tick> ticks_;
  double last_row_ms_ = 0;
  double next_sample_ms_ = 0;
};

}  // namespace millrace
