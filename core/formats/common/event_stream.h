#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Reads server-sent events, cut anywhere, as the HTML standard describes them.
// Each event's data is one message; its type is not looked at.
class EventStream {
 public:
  // What Splitter::SplitMessages() takes.
  struct Messages {
    std::string bytes;
    std::vector<uint32_t> ends;
  };

  // With `single_line`, the lines of one event's data are joined by spaces where
  // together they make one JSON value, as JSON lines needs.
  explicit EventStream(bool single_line) : single_line_(single_line) {}

  // Gives the events that these bytes complete.
  Messages Read(std::string_view bytes);

  // Removes what there is of an unfinished event, and returns its data.
  std::string TakeUnfinished();

  // For the Last-Event-ID header: that of the last complete event to have one.
  const std::optional<std::string>& last_event_id() const { return last_event_id_; }

  size_t waiting_bytes() const { return line_.size() + data_.size(); }

 private:
  void ReadLine(std::string_view line, Messages& out);
  void Dispatch(Messages& out);

  bool single_line_;
  bool started_ = false;
  bool after_cr_ = false;
  std::string line_;
  std::string data_;
  std::optional<std::string> event_id_;
  std::optional<std::string> last_event_id_;
};

}  // namespace millrace
