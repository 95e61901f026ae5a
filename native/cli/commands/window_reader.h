#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/execution/result.h"
#include "native/cli/exit_status.h"
#include "native/cli/query_options.h"
#include "native/cli/signals.h"

namespace millrace {

// A window or a view at one moment.
struct WindowResult {
  Result result;
  size_t keys = 0;  // The first columns are these, and the next is the one that sparklines show.
  double start = kMissing;
  double end = kMissing;
  bool partial = false;
  bool shows_span = false;  // It has slices, or is partial.

  // That column slice by slice, oldest first, by a group's keys as JsonRows() writes them. It is
  // empty if the window has no slices, or they were not asked for.
  std::map<std::string, std::vector<double>> slices;

  uint64_t rows_in = 0;
  std::vector<std::string> facts;     // For the line of health.
  std::vector<std::string> troubles;  // Each wants a line of its own.
  std::vector<std::string> warnings;  // The input is being misread, so the figures are suspect.
};

// What is watched: a window over sources, one of a server's, or a view.
class WindowReader {
 public:
  // Waits until there is something to show. With `on_screen`, troubles are left to each
  // WindowResult.
  static absl::StatusOr<std::unique_ptr<WindowReader>> OverSources(const QueryOptions& options,
                                                                   const WatchOptions& watching,
                                                                   bool on_screen);
  static absl::StatusOr<std::unique_ptr<WindowReader>> OnServer(const QueryOptions& options,
                                                                const WatchOptions& watching,
                                                                bool on_screen);

  static absl::StatusOr<std::unique_ptr<WindowReader>> OfSql(QueryOptions options,
                                                             const SqlOptions& sql, bool on_screen);

  virtual ~WindowReader() = default;

  // Is stopped when the input has ended, or on Ctrl-C.
  virtual std::stop_token ended() const = 0;

  virtual Signals& signals() = 0;

  // `slices` is the most that a sparkline can show.
  virtual absl::StatusOr<WindowResult> Read(size_t slices) = 0;

  // After the last reading: tells what was skipped, or fails.
  virtual absl::StatusOr<ExitStatus> Conclude() = 0;
};

}  // namespace millrace
