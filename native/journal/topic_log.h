#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "native/journal/database.h"

namespace millrace {

// One topic's part of the journal: its events, numbered from 1 without gaps, and its cursors.
class TopicLog {
 public:
  // Both included. Where there are none, `first` is one past `last`.
  struct Range {
    uint64_t first = 1;
    uint64_t last = 0;
  };

  struct Page {
    std::string events;  // {seq, time, data}, with commas between.
    uint64_t next = 0;
  };

  TopicLog(std::string name, uint64_t keep) : name_(std::move(name)), keep_(keep) {}

  const std::string& name() const { return name_; }
  Range Kept(Database& database) const;

  // `events` are JSON texts. The oldest go to make room.
  Range Append(Database& database, std::span<const std::string> events, double now) const;

  // Throws CURSOR_GAP if `from` has gone.
  Page Read(Database& database, uint64_t from) const;

  // Where its reader should start. A new one is recorded at `start`, or at the oldest event kept,
  // so that it can tell if that goes before it has acknowledged any.
  uint64_t OpenCursor(Database& database, std::string_view cursor,
                      std::optional<uint64_t> start) const;

  // A cursor never moves back.
  void Acknowledge(Database& database, std::string_view cursor, uint64_t seq) const;

  // Throws if an event is missing or has changed.
  void Verify(Database& database) const;

 private:
  void Require(bool sound) const;

  std::string name_;
  uint64_t keep_;
};

}  // namespace millrace
