#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/json.h"

namespace millrace {

// The path of a column that holds each event's name.
inline constexpr std::string_view kEventNamePath = "#event";

// What a source's events have said, through all its connections.
struct EventProgress {
  Json ToJson() const;

  std::optional<std::string> first_id;
  std::optional<std::string> last_id;  // For the Last-Event-ID header, unless it is empty.
  std::optional<double> retry_ms;
  std::vector<std::string> names;  // The first few.
};

// Reads server-sent events, cut anywhere, as the HTML standard describes them.
// Each event's data is one message.
class EventStream {
 public:
  // What Splitter::SplitMessages() takes.
  struct Messages {
    std::string bytes;
    std::vector<uint32_t> ends;
    size_t unwanted = 0;  // Events that were left out by their names.
  };

  struct Options {
    // The lines of one event's data are joined by spaces where together they make one JSON value,
    // as JSON lines needs.
    bool single_line = false;

    // Data that is a JSON object gains the member kEventNamePath.
    bool shows_names = false;

    std::vector<std::string> wanted;  // The names to read. With none, all are.
  };

  explicit EventStream(Options options, EventProgress earlier = {})
      : options_(std::move(options)), progress_(std::move(earlier)) {}

  // Gives the events that these bytes complete.
  Messages Read(std::string_view bytes);

  // Removes what there is of an unfinished event, and returns its data.
  std::string TakeUnfinished();

  // As of the last complete event.
  const EventProgress& progress() const { return progress_; }

  // Says, once, that events of several names are being taken for rows of one kind.
  absl::Status TakeWarning() { return std::exchange(warning_, {}); }

  size_t waiting_bytes() const { return line_.size() + data_.size(); }

 private:
  void ReadLine(std::string_view line, Messages& out);
  void Dispatch(Messages& out);
  void NoteName(const std::string& name);
  void ShowName(std::string_view name);

  Options options_;
  EventProgress progress_;
  absl::Status warning_;
  bool started_ = false;
  bool after_cr_ = false;
  std::string line_;
  std::string data_;
  std::optional<std::string> event_id_;
  std::string name_;
};

}  // namespace millrace
